/* RCCL's name for the host API. */
#pragma once

#include <nccl.h>
