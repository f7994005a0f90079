// Chooses cases and runs them on every rank.
#include <fnmatch.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <string>
#include <thread>

#include "board.h"
#include "harness.h"

namespace conformance {
namespace {

constexpr const char* kUsage = R"(usage: conformance [OPTION...] [PATTERN...]
Runs the cases whose names match a shell PATTERN, such as 'gin*' (default '*').
  --ranks N,N...      ranks are threads; run once for each count (default 2)
  --process R N FILE  be rank R of N processes, which meet through the new file FILE
  --skip PATTERN      leave these cases out
  --slow              small sizes, for an emulated machine
  --deadline SECONDS  for each case (default 330, so that a stall is reported first)
  --list              print the names instead
Under `symlane run`, each process is one rank. `symlane selftest` passes these:
  --supervised        each PATTERN is a name; run them in that order, and tell the supervisor of each
  --device D          the device of a rank that is a process (default: its rank, modulo the count)
  --several-hosts     leave out the cases that need one host
)";

struct Options {
  std::vector<const char*> patterns, skipped;
  std::vector<int> rankCounts{2};
  int processRank = -1, device = -1;
  std::string boardPath;
  unsigned deadline = 330;
  bool slow = false, list = false, supervised = false, severalHosts = false;
};

std::vector<Case>& allCases() {
  static std::vector<Case> cases;
  return cases;
}

[[noreturn]] void refuse(const char* what) {
  std::fprintf(stderr, "cannot use \"%s\"\n%s", what, kUsage);
  std::_Exit(2);
}

int number(const char* text, int least, int most) {
  char* end = nullptr;
  const long value = std::strtol(text, &end, 10);
  if (end == text || *end || value < least || value > most) refuse(text);
  return int(value);
}

Options parse(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; i++) {
    const std::string word = argv[i];
    const auto value = [&] { return ++i < argc ? argv[i] : (refuse(word.c_str()), nullptr); };
    if (word == "--ranks") {
      options.rankCounts.clear();
      for (char* rest = value(); rest;) options.rankCounts.push_back(number(strsep(&rest, ","), 1, Board::kMaxRanks));
    } else if (word == "--process") {
      options.processRank = number(value(), 0, Board::kMaxRanks - 1);
      options.rankCounts = {number(value(), options.processRank + 1, Board::kMaxRanks)};
      options.boardPath = value();
    } else if (word == "--skip") {
      options.skipped.push_back(value());
    } else if (word == "--deadline") {
      options.deadline = number(value(), 1, INT_MAX);
    } else if (word == "--device") {
      options.device = number(value(), 0, INT_MAX);
    } else if (word == "--supervised") {
      options.supervised = true;
    } else if (word == "--several-hosts") {
      options.severalHosts = true;
    } else if (word == "--slow") {
      options.slow = true;
    } else if (word == "--list") {
      options.list = true;
    } else if (word[0] == '-') {
      refuse(argv[i]);
    } else {
      options.patterns.push_back(argv[i]);
    }
  }
  if (options.patterns.empty()) options.patterns.push_back("*");
  const char *job = std::getenv("SYMLANE_ID"), *rank = std::getenv("SYMLANE_RANK"),
             *count = std::getenv("SYMLANE_NRANKS");
  if (job && rank && count) {
    const char* folder = std::getenv("TMPDIR");
    options.processRank = number(rank, 0, Board::kMaxRanks - 1);
    options.rankCounts = {number(count, options.processRank + 1, Board::kMaxRanks)};
    options.boardPath =
        std::string(folder ? folder : "/tmp") + "/conformance-" + std::to_string(std::hash<std::string>()(job));
  }
  return options;
}

bool matches(const char* pattern, const Case& test) { return fnmatch(pattern, test.name, 0) == 0; }

bool suits(const Options& options, const Case& test, int ranks) {
  const unsigned unmet = (options.processRank >= 0 ? kThreads : kProcesses) | (options.severalHosts ? kOneHost : 0U);
  const int least = test.needs & kThreeRanks ? 3 : test.needs & kTwoRanks ? 2 : 1;
  return ranks >= least && !(test.needs & unmet);
}

// The cases to run with rank count number `turn`.
std::vector<Case> choose(const Options& options, size_t turn) {
  std::vector<Case> chosen;
  for (const Case& test : allCases()) {
    bool wanted = false;
    for (const char* pattern : options.patterns)
      wanted |= matches(pattern, test) && !((test.needs & kByName) && std::strcmp(pattern, "*") == 0);
    for (const char* pattern : options.skipped) wanted &= !matches(pattern, test);
    for (size_t earlier = 0; earlier < turn && (test.needs & kOnce); earlier++)
      wanted &= !suits(options, test, options.rankCounts[earlier]);
    if (wanted && suits(options, test, options.rankCounts[turn])) chosen.push_back(test);
  }
  return chosen;
}

char overdueMessage[200];

void onDeadline(int) { std::_Exit(write(STDOUT_FILENO, overdueMessage, std::strlen(overdueMessage)) < 0 ? 2 : 1); }

void startDeadline(const Options& options, const char* name, int ranks) {
  alarm(options.deadline);
  std::snprintf(overdueMessage, sizeof overdueMessage, "FAILED %s, %d ranks: not done after %u s\n", name, ranks,
                options.deadline);
}

// Returns the number of cases that failed.
int runRank(const Options& options, const std::vector<Case>& cases, Board& board, int id, int ranks) {
  const bool isProcess = options.processRank >= 0;
  Rank rank(board, id, ranks, id, isProcess, options.slow);
  int failed = 0;
  for (const Case& test : cases) {
    if (isProcess || id == 0) startDeadline(options, test.name, ranks);
    const auto start = std::chrono::steady_clock::now();
    const bool passed = rank.run(test);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    if (id == 0) std::printf("%s %s, %d ranks, %.2f s\n", passed ? "ok" : "FAILED", test.name, ranks, took.count());
    failed += !passed;
    rank.meet();
  }
  return failed;
}

// Runs `body` as each rank, and gives its result for rank 0.
template <typename Body>
int asThreads(int ranks, Body body) {
  std::vector<std::thread> others;
  for (int id = 1; id < ranks; id++) others.emplace_back(body, id);
  const int result = body(0);
  for (std::thread& thread : others) thread.join();
  return result;
}

int runJob(const Options& options, const std::vector<Case>& cases, int ranks) {
  startDeadline(options, "set-up", ranks);
  if (options.processRank >= 0) {
    Board board(ranks, options.boardPath.c_str());
    return runRank(options, cases, board, options.processRank, ranks);
  }
  Board board(ranks, nullptr);
  return asThreads(ranks, [&](int id) { return runRank(options, cases, board, id, ranks); });
}

// The supervisor keeps the time and the score.
int runSupervised(const Options& options) {
  const int ranks = options.rankCounts[0];
  const bool isProcess = options.processRank >= 0;
  Board board(ranks, Board::Supervised{isProcess ? options.processRank : 0, isProcess ? 1 : ranks});
  const auto play = [&](int id) {
    Rank rank(board, id, ranks, options.device >= 0 ? options.device : id, isProcess, options.slow);
    board.meet(("ready " + std::to_string(rank.lsaCount)).c_str());
    for (const char* name : options.patterns) {
      const auto fits = [&](const Case& test) { return matches(name, test) && suits(options, test, ranks); };
      const auto test = std::find_if(allCases().begin(), allCases().end(), fits);
      board.meet(test == allCases().end() ? "skipped" : rank.run(*test) ? "passed" : "failed");
    }
    return 0;
  };
  return isProcess ? play(options.processRank) : asThreads(ranks, play);
}

int runAll(const Options& options) {
  std::vector<Case>& cases = allCases();
  std::sort(cases.begin(), cases.end(), [](const Case& a, const Case& b) { return std::strcmp(a.name, b.name) < 0; });
  for (const char* pattern : options.patterns)
    if (std::none_of(cases.begin(), cases.end(), [&](const Case& test) { return matches(pattern, test); }))
      refuse(pattern);
  size_t ran = 0;
  int failed = 0;
  for (size_t turn = 0; turn < options.rankCounts.size(); turn++) {
    const std::vector<Case> chosen = choose(options, turn);
    ran += chosen.size();
    if (options.list)
      for (const Case& test : chosen) std::puts(test.name);
    else if (!chosen.empty())
      failed += runJob(options, chosen, options.rankCounts[turn]);
  }
  const bool passed = ran > 0 && failed == 0;
  if (!options.list && options.processRank <= 0)
    std::printf("%s: %zu cases, %d failed\n", passed ? "PASSED" : "FAILED", ran, failed);
  return passed ? 0 : 1;
}

}  // namespace

bool enrol(const Case& test) noexcept {
  allCases().push_back(test);
  return true;
}

}  // namespace conformance

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::signal(SIGALRM, conformance::onDeadline);
  const conformance::Options options = conformance::parse(argc, argv);
  return options.supervised ? conformance::runSupervised(options) : conformance::runAll(options);
}
