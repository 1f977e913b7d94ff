// Kernels so long that a CPU's compiler gets them in parts.
#include "support/conformance.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, VeryLongLoopsKeepTheirVariablesArraysAndExits) {
  const Function split{"split", [](Var<uint32_t> v, Var<int> shift) {
                         for (int i = 0; i < 120; ++i) v = v * 5U + (v >> shift);
                         return Var<std::pair<uint32_t, uint32_t>>{v, v ^ 9U};
                       }};
  const Kernel churn{"churn", [=](View<uint32_t, 2> x, Var<int> rounds) {
                       const View<uint32_t> row = x.row(item_id());
                       const Local<uint32_t> kept(4);
                       const Shared<uint32_t> passed(20);
                       for (int k = 0; k < 4; ++k) kept[k] = row[k];
                       Var<uint32_t> v = row[0];
                       for (auto round : range(rounds)) {
                         const auto early = split(v, round + 1);
                         passed[local_id()] = v;
                         barrier();
                         v += passed[19 - local_id()];
                         for (auto again : range(2)) {
                           for (uint32_t k = 0; k < 250; ++k) {
                             v = v * 3U + k + cast<uint32_t>(again);
                             if (k % 40 == 7)
                               if_((v & 2U) == 0U, [&] { kept[v >> 30] += v; }).else_([&] {
                                 v ^= kept[k % 4] + early.first;
                               });
                             if (k == 170) if_((v & 12U) == 0U, [&] { continue_(); });
                           }
                         }
                         for (uint32_t k = 0; k < 300; ++k) v = (v ^ k) + (v >> 3);
                         v += early.second + split(v, 3).second;
                         barrier();
                       }
                       for (int k = 0; k < 4; ++k) row[k] = kept[k] + v;
                     }};
  const auto on = [](const Device& where) {
    return where.upload(counting<uint32_t>(160)).reshape(40, 4);
  };
  const Device check = Device::open("check");
  const auto got = on(dev), wanted = on(check);
  launch(churn, Groups{2, 20}, got, 3);
  check.launch(churn, Groups{2, 20}, wanted, 3);
  EXPECT_EQ(got.download(), wanted.download());
}

}  // namespace
}  // namespace knap::test
