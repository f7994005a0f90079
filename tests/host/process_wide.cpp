// The calls that set and read what holds for a whole process. Usage: process_wide SCENE
#include <hip/hip_runtime.h>
#include <nccl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define EXPECT(condition) \
  ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, ncclGetLastError(nullptr)), std::exit(1)))
#define CHECK(call) EXPECT((call) == ncclSuccess)

namespace {

constexpr char kText[] = "the model's weights";
std::atomic<bool> textWasSent;

void lookAt(const void* bytes, size_t count) {
  if (memmem(bytes, count, kText, sizeof kText) != nullptr) textWasSent = true;
}

// Each rank sends the text to the other, many times over, under the key in KEY.
void sendText() {
  ncclEncryptionConfig_t config = NCCL_ENCRYPTION_CONFIG_INITIALIZER;
  config.mode = NCCL_ENCRYPTION_MODE_PSK;
  config.psk = std::getenv("KEY");
  CHECK(ncclSetEncryption(config.psk == nullptr ? nullptr : &config));
  ncclUniqueId id;
  ncclComm_t comm = nullptr;
  const int rank = *std::getenv("PLACE") - '0';
  CHECK(ncclGetUniqueId(&id));
  CHECK(ncclCommInitRank(&comm, 2, id, rank));
  std::string text;
  while (text.size() < size_t{1} << 20) text.append(kText, sizeof kText);
  std::vector<char> both(2 * text.size());
  CHECK(ncclAllGather(text.data(), both.data(), text.size(), ncclChar, comm, nullptr));
  EXPECT(hipDeviceSynchronize() == hipSuccess && std::string(both.begin(), both.end()) == text + text);
  CHECK(ncclCommDestroy(comm));
  std::puts(textWasSent ? "the text could be read" : "the text was hidden");
}

// With NCCL_IB_TC=0x168 and NCCL_IB_HCA=mlx5.
void readParameters() {
  ncclParamHandle_t number = nullptr, name = nullptr, unset = nullptr;
  CHECK(ncclParamBind(&number, "NCCL_IB_TC"));
  CHECK(ncclParamBind(&name, "NCCL_IB_HCA"));
  CHECK(ncclParamBind(&unset, "NCCL_MAX_CTAS"));
  EXPECT(ncclParamBind(&unset, "NCCL_PIGEON") == ncclInvalidArgument);
  int16_t value = 0;
  uint8_t narrow = 0;
  EXPECT(ncclParamGetI16(number, &value) == ncclSuccess && value == 360);
  EXPECT(ncclParamGetI16(unset, &value) == ncclSuccess && value == -1);
  EXPECT(ncclParamGetU8(number, &narrow) == ncclInvalidArgument &&
         ncclParamGetU8(name, &narrow) == ncclInvalidArgument);
  const char* text = nullptr;
  int length = 0;
  char bytes[5];
  EXPECT(ncclParamGetStr(name, &text) == ncclSuccess && std::strcmp(text, "mlx5") == 0);
  EXPECT(ncclParamGetParameter("NCCL_IB_TC", &text, &length) == ncclSuccess && std::string(text, length) == "360");
  EXPECT(ncclParamGet(name, bytes, 4, &length) == ncclInvalidArgument);
  EXPECT(ncclParamGet(name, bytes, 5, &length) == ncclSuccess && length == 5 && std::strcmp(bytes, "mlx5") == 0);
  const char** keys = nullptr;
  CHECK(ncclParamGetAllParameterKeys(&keys, &length));
  EXPECT(std::count(keys, keys + length, std::string("NCCL_DEBUG")) == 1);
  ncclParamDumpAll();
}

}  // namespace

// These two take the place of the C library's, and so see what the library gives to its sockets.
extern "C" ssize_t send(int socket, const void* bytes, size_t count, int flags) {
  lookAt(bytes, count);
  return syscall(SYS_sendto, socket, bytes, count, flags, nullptr, 0);
}

extern "C" ssize_t sendmsg(int socket, const msghdr* message, int flags) {
  for (size_t part = 0; part < message->msg_iovlen; part++)
    lookAt(message->msg_iov[part].iov_base, message->msg_iov[part].iov_len);
  return syscall(SYS_sendmsg, socket, message, flags);
}

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  std::strcmp(argv[1], "text") == 0 ? sendText() : readParameters();
}
