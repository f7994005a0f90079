# As a project written for NCCL has it. It knows nothing of symlane.
CUDA_HOME ?= /usr/local/cuda
NVCC ?= $(CUDA_HOME)/bin/nvcc
RELEASE := $(shell which $(NVCC) >/dev/null && $(NVCC) --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
$(if $(RELEASE),,$(error $(NVCC) names no release))
NVCC_GENCODE ?= -gencode=arch=compute_90,code=sm_90
NVCUFLAGS := -ccbin $(CXX) $(NVCC_GENCODE) -std=c++$(if $(filter 13,$(RELEASE)),17,14) -O3 -Xcompiler -Wall -I$(NCCL_HOME)/include
NVLDFLAGS := -L$(NCCL_HOME)/lib -lnccl -lrt

ring: ring.o devices.o
	$(NVCC) -o $@ $(NVCUFLAGS) $^ $(NVLDFLAGS)

%.o: %.cu
	$(NVCC) -o $@ $(NVCUFLAGS) -c $<

%.o: %.cc
	$(CXX) -o $@ -std=c++14 -I$(NCCL_HOME)/include $(CXXFLAGS) -c $<
