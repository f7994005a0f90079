// HIP compiles its copy and fill kernels in every process and for every GPU, which takes longer than most tests do.
// This keeps the results of its compiler library, comgr, in files. HIP finds that library's functions with dlsym().

#include <amd_comgr/amd_comgr.h>
#include <dlfcn.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <vector>

#include "../base/settings.h"

namespace amd_model {
namespace {

constinit void* comgrLibrary = nullptr;

auto* realDlsym() {
  static auto* const next = reinterpret_cast<void* (*)(void*, const char*)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
  return next;
}

#define COMGR(name) reinterpret_cast<decltype(&amd_comgr_##name)>(realDlsym()(comgrLibrary, "amd_comgr_" #name))

// A source, a header, bitcode or a code object.
struct CompilerFile {
  int kind;
  std::string name;
  std::string contents;
};

// comgr gives the size first, and then the bytes.
template <typename Get, typename... Subject>
std::string bytesFrom(Get get, Subject... subject) {
  size_t size = 0;
  get(subject..., &size, nullptr);
  std::string bytes(size, '\0');
  get(subject..., &size, bytes.data());
  return bytes;
}

std::vector<CompilerFile> filesIn(amd_comgr_data_set_t set) {
  std::vector<CompilerFile> files;
  for (int number = AMD_COMGR_DATA_KIND_SOURCE; number <= AMD_COMGR_DATA_KIND_LAST; number++) {
    const auto kind = static_cast<amd_comgr_data_kind_t>(number);
    size_t count = 0;
    COMGR(action_data_count)(set, kind, &count);
    for (size_t index = 0; index < count; index++) {
      amd_comgr_data_t data{};
      COMGR(action_data_get_data)(set, kind, index, &data);
      files.push_back({kind, bytesFrom(COMGR(get_data_name), data), bytesFrom(COMGR(get_data), data)});
      COMGR(release_data)(data);
    }
  }
  return files;
}

std::string cacheFileOf(amd_comgr_action_kind_t action, amd_comgr_action_info_t info, amd_comgr_data_set_t inputs) {
  size_t major = 0;
  size_t minor = 0;
  size_t options = 0;
  COMGR(get_version)(&major, &minor);
  COMGR(action_info_get_option_list_count)(info, &options);
  std::string key = bytesFrom(COMGR(action_info_get_isa_name), info);
  for (size_t index = 0; index < options; index++) {
    key += bytesFrom(COMGR(action_info_get_option_list_item), info, index);
  }
  for (const CompilerFile& input : filesIn(inputs)) key += input.contents;
  std::string name = "compiled";
  for (const size_t part : {major, minor, size_t{action}, std::hash<std::string>{}(key)}) {
    name += "-" + std::to_string(part);
  }
  return besideTheLibrary(name);
}

void saveOutputs(const std::string& path, amd_comgr_data_set_t outputs) {
  const std::string draft = path + "." + std::to_string(gettid());
  std::ofstream file(draft, std::ios::binary);
  for (const auto& [kind, name, contents] : filesIn(outputs)) {
    // An empty log could not be given back.
    if (contents.empty()) continue;
    file << kind << ' ' << name.size() << ' ' << contents.size() << '\n' << name << contents;
  }
  file.close();
  if (file) rename(draft.c_str(), path.c_str());
}

bool loadOutputs(const std::string& path, amd_comgr_data_set_t outputs) {
  std::ifstream file(path, std::ios::binary);
  int kind = 0;
  size_t nameSize = 0;
  size_t size = 0;
  while (file >> kind >> nameSize >> size) {
    std::string bytes(nameSize + size, '\0');
    file.ignore().read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    amd_comgr_data_t data{};
    COMGR(create_data)(static_cast<amd_comgr_data_kind_t>(kind), &data);
    COMGR(set_data_name)(data, bytes.substr(0, nameSize).c_str());
    COMGR(set_data)(data, size, &bytes[nameSize]);
    COMGR(data_set_add)(outputs, data);
    COMGR(release_data)(data);
  }
  return file.is_open();
}

amd_comgr_status_t doActionOnce(amd_comgr_action_kind_t action, amd_comgr_action_info_t info,
                                amd_comgr_data_set_t inputs, amd_comgr_data_set_t outputs) {
  // The runtime's kernels are OpenCL. A program's own sources may include files that the key does not cover.
  amd_comgr_language_t language{};
  COMGR(action_info_get_language)(info, &language);
  if (language > AMD_COMGR_LANGUAGE_OPENCL_2_0) return COMGR(do_action)(action, info, inputs, outputs);

  const std::string path = cacheFileOf(action, info, inputs);
  if (loadOutputs(path, outputs)) return AMD_COMGR_STATUS_SUCCESS;
  const amd_comgr_status_t status = COMGR(do_action)(action, info, inputs, outputs);
  if (status == AMD_COMGR_STATUS_SUCCESS) saveOutputs(path, outputs);
  return status;
}

#undef COMGR

}  // namespace

// The header's dlsym() is noexcept, which rules out a tail call.
[[gnu::visibility("default")]] void* findSymbol(void* library, const char* name) asm("dlsym");

void* findSymbol(void* library, const char* name) {
  if (std::string_view(name) == "amd_comgr_do_action") {
    comgrLibrary = library;
    return reinterpret_cast<void*>(&doActionOnce);
  }
  // RTLD_NEXT depends on who called, which the real one learns from the return address.
  [[clang::musttail]] return realDlsym()(library, name);
}

}  // namespace amd_model
