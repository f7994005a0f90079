// Vector comparisons. v_cmpx is v_cmp with EXEC for a destination.
#include "floats.h"
#include "lane_ops.h"

namespace amd_model::isa {
namespace {

template <class T>
void addOrder(std::string_view type) {
  addLaneOp("v_cmp_f_", [](T, T) { return false; }, type);
  for (const std::string_view name : {"v_cmp_t_", "v_cmp_tru_"}) addLaneOp(name, [](T, T) { return true; }, type);
  addLaneOp("v_cmp_eq_", [](T a, T b) { return a == b; }, type);
  for (const std::string_view name : {"v_cmp_ne_", "v_cmp_neq_"})
    addLaneOp(name, [](T a, T b) { return a != b; }, type);
  addLaneOp("v_cmp_lt_", [](T a, T b) { return a < b; }, type);
  addLaneOp("v_cmp_le_", [](T a, T b) { return a <= b; }, type);
  addLaneOp("v_cmp_gt_", [](T a, T b) { return a > b; }, type);
  addLaneOp("v_cmp_ge_", [](T a, T b) { return a >= b; }, type);
}

// The two NaNs, and then from minus infinity up to infinity: normal, denormal, zero, zero, denormal, normal.
template <class T>
unsigned classOf(T x) {
  if (isNan(x)) return isSignalling(x) ? 0 : 1;
  const unsigned size = isInfinite(x) ? 3 : exponentOf(x) != 0 ? 2 : x != 0;
  return isNegative(x) ? 5 - size : 6 + size;
}

template <class T>
void addFloatOrder(std::string_view type) {
  using Classes = std::conditional_t<sizeof(T) == 2, u16, u32>;
  addOrder<T>(type);
  addLaneOp("v_cmp_o_", [](T a, T b) { return !isNan(a) && !isNan(b); }, type);
  addLaneOp("v_cmp_u_", [](T a, T b) { return isNan(a) || isNan(b); }, type);
  addLaneOp("v_cmp_lg_", [](T a, T b) { return a < b || a > b; }, type);
  addLaneOp("v_cmp_nlg_", [](T a, T b) { return !(a < b || a > b); }, type);
  addLaneOp("v_cmp_nlt_", [](T a, T b) { return !(a < b); }, type);
  addLaneOp("v_cmp_nle_", [](T a, T b) { return !(a <= b); }, type);
  addLaneOp("v_cmp_ngt_", [](T a, T b) { return !(a > b); }, type);
  addLaneOp("v_cmp_nge_", [](T a, T b) { return !(a >= b); }, type);
  addLaneOp("v_cmp_class_", [](T a, Classes b) { return (b >> classOf(a) & 1) != 0; }, type);
}

}  // namespace

void addComparisons() {
  addOrder<u16>("u16");
  addOrder<i16>("i16");
  addOrder<u32>("u32");
  addOrder<i32>("i32");
  addOrder<u64>("u64");
  addOrder<i64>("i64");
  addFloatOrder<f16>("f16");
  addFloatOrder<f32>("f32");
  addFloatOrder<f64>("f64");
}

}  // namespace amd_model::isa
