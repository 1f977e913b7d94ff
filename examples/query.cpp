// TPC-H's first query, the pricing summary, on random tables. A join with the orders keeps only the
// items of urgent ones:
//
//   select returnflag, linestatus, sum(quantity), sum(price), sum(price * (1 - discount)),
//          sum(price * (1 - discount) * (1 + tax)), avg(quantity), avg(price), avg(discount),
//          count(*)
//   from lineitem join orders using (orderkey)
//   where shipdate <= date '1998-09-02' and orderpriority = '1-URGENT'
//   group by returnflag, linestatus order by returnflag, linestatus
//
// usage: query [ORDERS], which have four items each.
#include <cinttypes>
#include <cstdio>
#include <knap/all.hpp>
#include <map>

#include "arguments.hpp"

using namespace knap;

struct Order {
  int key, priority;
};
KNAP_STRUCT(Order, key, priority);

/// Prices are in cents, rates in percent, and dates in days since 1992 began.
struct Item {
  int order, quantity, price, discount, tax, shipped, returned, status;
};
KNAP_STRUCT(Item, order, quantity, price, discount, tax, shipped, returned, status);

struct Totals {
  int64_t quantity, price, discounted, charged, discount, count;
};
KNAP_STRUCT(Totals, quantity, price, discounted, charged, discount, count);

constexpr int last_day = 2436, today = 1263;

Var<int> key_of_order(const Index& i) { return cast<int>(i / 8 * 32 + i % 8); }

Var<Item> random_item(const Index& i) {
  Random rng{1, i};
  const auto below = [&](int n) { return cast<int>(rng.uniform() * static_cast<float>(n)); };
  const Var<int> quantity = 1 + below(50), shipped = below(2526);
  const Var<int> returned =
      select(shipped + below(30) > today, 'N', select(below(2) == 0, 'R', 'A'));
  return {key_of_order(i / 4),
          quantity,
          quantity * (90'000 + below(100'000)),
          below(11),
          below(9),
          shipped,
          returned,
          select(shipped > today, int{'O'}, int{'F'})};
}

int main(int argc, char** argv) try {
  const int count =
      argc > 1 ? example::whole_number(argv[1], "the number of orders", 1, 100'000'000) : 1'500'000;
  const Device dev = Device::open();
  const Buffer<Order> orders = evaluate(generate(dev, count, [](Index i) {
    return Var<Order>{key_of_order(i), 1 + cast<int>(Random{2, i}.uniform() * 5)};
  }));
  const Buffer<Item> items = evaluate(generate(dev, 4 * count, random_item));

  // The join builds a hash table of one side, and looks up the other side in it.
  const HashMap<int, int> priorities(dev, count);
  for_each(orders, [&](auto order) { priorities.insert(order.key, order.priority); });
  const Buffer<Item> chosen = evaluate(filter(items, [&](auto item) {
    return item.shipped <= last_day && priorities.find(item.order, 0) == 1;
  }));
  const auto groups =
      transform(chosen, [](auto item) { return item.returned * 256 + item.status; });
  const auto rows = transform(chosen, [](auto item) {
    const Var<int64_t> discounted = cast<int64_t>(item.price) * (100 - item.discount);
    return Var<Totals>{item.quantity, item.price, discounted, discounted * (100 + item.tax),
                       item.discount, 1};
  });
  const auto [keys, totals] = group_by(groups, rows, [](auto a, auto b) {
    return Var<Totals>{a.quantity + b.quantity,     a.price + b.price,
                       a.discounted + b.discounted, a.charged + b.charged,
                       a.discount + b.discount,     a.count + b.count};
  });

  std::map<int, int64_t> charges;
  for (const auto& [key, t] : zip(keys, totals).download()) {
    const auto mean = [&, rows = t.count](int64_t total) {
      return static_cast<double>(total) / static_cast<double>(rows);
    };
    std::printf("%c %c %10" PRId64 " %14" PRId64 " %14" PRId64 " %14" PRId64
                " %6.2f %9.2f %5.3f %8" PRId64 "\n",
                key / 256, key % 256, t.quantity, t.price / 100, t.discounted / 10'000,
                t.charged / 1'000'000, mean(t.quantity), mean(t.price) / 100,
                mean(t.discount) / 100, t.count);
    charges[key] = t.charged;
  }

  std::map<int, int64_t> by_loop;
  const std::vector<Order> all_orders = orders.download();
  for (size_t i = 0; const Item& item : items.download()) {
    if (all_orders[i++ / 4].priority == 1 && item.shipped <= last_day)
      by_loop[item.returned * 256 + item.status] +=
          int64_t{item.price} * (100 - item.discount) * (100 + item.tax);
  }
  return charges == by_loop ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "query: %s\n", error.what());
  return 2;
}
