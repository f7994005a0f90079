// Heat diffusion on a torus, every step in one launch. Each block owns a strip of rows, and exchanges its edge rows
// with the strips above and below by GIN, whether they are on this GPU, on a peer or on another host.
#include <nccl_device.h>
#include <symlane/kernel.h>

namespace {

// A block's signals, after the side from which the halo comes.
enum Side : unsigned { kAbove, kBelow, kSides };

// Each strip has two copies, for even and odd steps, and each copy has a halo row on either side.
struct Strips {
  ncclWindow_t window;
  unsigned rows, columns;

  __device__ ncclSymPtr<float> row(unsigned block, unsigned step, unsigned index) const {
    return ncclSymPtr<float>(window, 0) + ((size_t{block} * 2 + step % 2) * (rows + 2) + index) * columns;
  }

  __device__ void updateRow(unsigned step, unsigned index) const {
    const float* here = row(blockIdx.x, step, index).localPtr();
    const float *above = here - columns, *below = here + columns;
    float* next = row(blockIdx.x, step + 1, index).localPtr();
    for (unsigned x = threadIdx.x; x < columns; x += blockDim.x) {
      const unsigned left = (x == 0 ? columns : x) - 1, right = x + 1 == columns ? 0 : x + 1;
      next[x] = (above[x] + below[x] + here[left] + here[right]) * 0.25f;
    }
  }
};

}  // namespace

// A strip has at least two rows.
//
// No barrier is needed between steps. A neighbour can overwrite a halo only two steps later, for which it needs the
// row that this block sends after reading that halo.
__global__ void diffuse(ncclDevComm comm, ncclWindow_t window, unsigned rows, unsigned columns, unsigned steps) {
  const ncclCoopCta block;
  const ncclGin gin{comm, 0};
  const Strips strips{window, rows, columns};
  const unsigned count = comm.nRanks * gridDim.x, self = comm.rank * gridDim.x + blockIdx.x;

  // Every rank has written its first values.
  ncclGinBarrier(block, gin, ncclTeamTagWorld(), blockIdx.x);
  for (unsigned step = 0; step < steps; step++) {
    // This strip's last row is the halo above the next strip, and its first row the halo below the previous one.
    for (unsigned side = 0; side < kSides; side++) {
      const unsigned strip = (self + (side == kAbove ? 1 : count - 1)) % count, theirs = strip % gridDim.x;
      gin.put(ncclTeamWorld(comm), int(strip / gridDim.x), strips.row(theirs, step, side == kAbove ? 0 : rows + 1),
              strips.row(blockIdx.x, step, side == kAbove ? rows : 1), columns,
              ncclGin_SignalInc{theirs * kSides + side}, ncclGin_None{}, block);
    }
    // The inner rows need no halo, so they hide the transfer.
    for (unsigned row = 2; row < rows; row++) strips.updateRow(step, row);
    for (unsigned side = 0; side < kSides; side++) {
      // A signal keeps its value between launches, and so does its shadow, which counts the halos expected so far.
      if (threadIdx.x == 0) gin.increaseSignalShadow(blockIdx.x * kSides + side, 1);
      gin.waitSignalMeetShadow(block, blockIdx.x * kSides + side);
      strips.updateRow(step, side == kAbove ? 1 : rows);
    }
    // The next step overwrites the rows that were sent.
    gin.flush(block);
  }
}

SYMLANE_EXPORT_KERNEL(diffuse);
