#include "report.h"

#include <sysexits.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "settings.h"

namespace amd_model {
namespace {

// One write, so that the lines of ranks do not mix.
void printLine(const char* format, va_list arguments) {
  char text[2048];
  vsnprintf(text, sizeof text, format, arguments);
  dprintf(STDERR_FILENO, "amd-model: %s\n", text);
}

}  // namespace

void report(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printLine(format, arguments);
  va_end(arguments);
}

void trace(const char* format, ...) {
  if (!settings().trace) return;
  va_list arguments;
  va_start(arguments, format);
  printLine(format, arguments);
  va_end(arguments);
}

void giveUp(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printLine(format, arguments);
  va_end(arguments);
  _exit(EX_SOFTWARE);
}

}  // namespace amd_model
