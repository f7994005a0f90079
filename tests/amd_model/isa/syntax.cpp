#include "syntax.h"

#include <charconv>
#include <cstdlib>

#include "state.h"

namespace amd_model::isa {
namespace {

using Kind = Operand::Kind;

struct Spelling {
  std::string_view gfx1100, gfx942;
};

// Parts of names. Memory instructions differ more, and their decoders know both spellings.
constexpr Spelling kSpellings[] = {
    {"_nc_", "_"},
    {"_not0_", "n1_"},
    {"_not1_", "n2_"},
    {"s_ctz_i32_", "s_ff1_i32_"},
    {"s_clz_i32_u", "s_flbit_i32_b"},
    {"s_cls_i32", "s_flbit_i32"},
    {"v_ctz_i32_b32", "v_ffbl_b32"},
    {"v_clz_i32_u32", "v_ffbh_u32"},
    {"v_cls_i32", "v_ffbh_i32"},
    {"v_add_co_ci_", "v_addc_co_"},
    {"v_sub_co_ci_", "v_subb_co_"},
    {"v_subrev_co_ci_", "v_subbrev_co_"},
    {"v_cvt_nearest_", "v_cvt_rpi_"},
    {"v_cvt_floor_", "v_cvt_flr_"},
    {"v_cvt_pk_rtz_", "v_cvt_pkrtz_"},
    {"v_mul_dx9_zero_", "v_mul_legacy_"},
    {"v_dual_", "v_"},
};

std::optional<Operand> namedOperand(std::string_view text) {
  const std::pair<std::string_view, Operand> named[] = {
      {"vcc", Operand::scalar(kVcc, 2)},
      {"vcc_lo", Operand::scalar(kVcc, 1)},
      {"vcc_hi", Operand::scalar(kVcc + 1, 1)},
      {"exec", Operand::scalar(kExec, 2)},
      {"exec_lo", Operand::scalar(kExec, 1)},
      {"exec_hi", Operand::scalar(kExec + 1, 1)},
      {"flat_scratch", Operand::scalar(kFlatScratch, 2)},
      {"flat_scratch_lo", Operand::scalar(kFlatScratch, 1)},
      {"flat_scratch_hi", Operand::scalar(kFlatScratch + 1, 1)},
      {"m0", Operand::scalar(kM0, 1)},
      {"src_scc", Operand::scalar(kScc, 1)},
      {"src_shared_base", Operand::constant(kLdsAperture)},
      {"src_shared_limit", Operand::constant(kLdsAperture + UINT32_MAX)},
      {"src_private_base", Operand::constant(kScratchAperture)},
      {"src_private_limit", Operand::constant(kScratchAperture + UINT32_MAX)},
      {"off", {}},
      {"null", {}},
  };
  for (const auto& [name, operand] : named)
    if (name == text) return operand;
  return {};
}

bool takeDecimal(std::string_view& text, unsigned& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text.remove_prefix(end - text.begin());
  return error == std::errc{};
}

// Such as v7, v7.h or s[4:7].
std::optional<Operand> registerOperand(std::string_view text) {
  Operand operand{Kind::Vector};
  if (removePrefix(text, "a")) {
    operand.first = kFirstAccumulator;
  } else if (removePrefix(text, "ttmp")) {
    operand = Operand::scalar(kTrapTemporaries, 0);
  } else if (removePrefix(text, "s")) {
    operand.kind = Kind::Scalar;
  } else if (!removePrefix(text, "v")) {
    return {};
  }
  const bool range = removePrefix(text, "[");
  unsigned first = 0;
  if (!takeDecimal(text, first)) return {};
  unsigned last = first;
  if (range && !(removePrefix(text, ":") && takeDecimal(text, last) && removePrefix(text, "]"))) return {};
  if (!text.empty() && text != ".l" && text != ".h") return {};
  operand.first += first;
  operand.count = last - first + 1;
  operand.highHalf = text == ".h";
  return operand;
}

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isNumber(std::string_view text) { return isDigit(text[0]) || (text[0] == '-' && isDigit(text[1])); }

Operand numberOperand(const std::string& text) {
  if (text.find('.') != std::string::npos) return {.kind = Kind::Real, .real = std::strtod(text.c_str(), nullptr)};
  return {.kind = text.starts_with("0x") ? Kind::Literal : Kind::Integer,
          .integer = static_cast<i64>(std::strtoull(text.c_str(), nullptr, 0))};
}

bool unwrap(std::string_view& text, std::string_view open, std::string_view close) {
  return removePrefix(text, open) && removeSuffix(text, close);
}

std::optional<Operand> parseOperand(std::string_view text) {
  const bool signExtend = unwrap(text, "sext(", ")");
  const bool negate = unwrap(text, "neg(", ")") || (!isNumber(text) && removePrefix(text, "-"));
  const bool absolute = unwrap(text, "|", "|");
  unwrap(text, "lit(", ")");
  std::optional<Operand> operand = isNumber(text) ? numberOperand(std::string(text)) : registerOperand(text);
  if (!operand) operand = namedOperand(text);
  if (operand) {
    operand->signExtend = signExtend;
    operand->negate = negate;
    operand->absolute = absolute;
  } else if (text.ends_with(')') && text.find(':') == std::string_view::npos) {
    operand = Operand{Kind::Symbol};
  }
  return operand;
}

// Up to the next space outside parentheses.
std::string_view takeWord(std::string_view& text) {
  size_t length = 0;
  for (int depth = 0; length < text.size() && (depth > 0 || text[length] != ' '); length++)
    depth += (text[length] == '(') - (text[length] == ')');
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  while (removePrefix(text, " ") || removePrefix(text, "| ")) continue;
  return word;
}

}  // namespace

Syntax::Syntax(std::string_view text, Dialect dialect, u32 firstWord) : dialect(dialect), firstWord(firstWord) {
  std::string_view mnemonic = takeWord(text);
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) removeSuffix(mnemonic, suffix);
  name = mnemonic;
  if (!onGfx942())
    for (const Spelling& spelling : kSpellings) replace(name, spelling.gfx1100, spelling.gfx942);

  for (bool afterComma = false; !text.empty();) {
    std::string_view word = takeWord(text);
    const bool beforeComma = removeSuffix(word, ",");
    if (const auto operand = parseOperand(word)) {
      operands.push_back(*operand);
    } else if (afterComma || beforeComma) {
      throw Fault("unknown operand " + std::string(word));
    } else {
      modifiers_.emplace_back(word);
    }
    afterComma = beforeComma;
  }
}

const Operand& Syntax::operand(size_t index) const {
  if (index >= operands.size()) throw Fault("too few operands");
  return operands[index];
}

unsigned Syntax::vectorRegister(size_t index) const {
  if (operand(index).kind != Kind::Vector) throw Fault("an operand is not a vector register");
  return operand(index).first;
}

std::optional<std::string> Syntax::take(std::string_view modifier) {
  for (auto each = modifiers_.begin(); each != modifiers_.end(); ++each) {
    std::string_view rest = *each;
    if (!removePrefix(rest, modifier) || !(rest.empty() || removePrefix(rest, ":"))) continue;
    std::string value(rest);
    modifiers_.erase(each);
    return value;
  }
  return {};
}

std::optional<i64> Syntax::takeNumber(std::string_view modifier) {
  const auto value = take(modifier);
  if (!value) return {};
  return numberOperand(*value).integer;
}

std::optional<u32> Syntax::takeList(std::string_view modifier, unsigned width) {
  const auto value = take(modifier);
  if (!value) return {};
  u32 list = 0, place = 0;
  for (const char c : *value)
    if (isDigit(c)) list |= static_cast<u32>(c - '0') << width * place++;
  return list;
}

void Syntax::requireAllTaken() const {
  if (!modifiers_.empty()) throw Fault("unhandled modifier " + modifiers_.front());
}

bool removePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool removeSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

bool replace(std::string& text, std::string_view part, std::string_view with) {
  const size_t place = text.find(part);
  if (place == std::string::npos) return false;
  text.replace(place, part.size(), with);
  return true;
}

}  // namespace amd_model::isa
