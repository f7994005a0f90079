// The model's messages, on standard error.
#pragma once

namespace amd_model {

[[gnu::format(printf, 1, 2)]] void report(const char* format, ...);

// Only with SYMLANE_TEST_AMD_TRACE=1.
[[gnu::format(printf, 1, 2)]] void trace(const char* format, ...);

// For what the model cannot do, as opposed to what a GPU would refuse. The process exits with status 70.
[[noreturn, gnu::format(printf, 1, 2)]] void giveUp(const char* format, ...);

}  // namespace amd_model
