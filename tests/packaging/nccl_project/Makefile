# As a project written for NCCL has it. It knows nothing of symlane.
NVCC ?= nvcc
NVCC_GENCODE ?= -gencode=arch=compute_90,code=sm_90
NVCUFLAGS := -ccbin $(CXX) $(NVCC_GENCODE) -std=c++17 -O3 -Xcompiler -Wall -I$(NCCL_HOME)/include
NVLDFLAGS := -L$(NCCL_HOME)/lib -lnccl -lrt

ring: ring.o
	$(NVCC) -o $@ $(NVCUFLAGS) $^ $(NVLDFLAGS)

%.o: %.cu
	$(NVCC) -o $@ $(NVCUFLAGS) -c $<
