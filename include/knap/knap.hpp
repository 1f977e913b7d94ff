// Includes the core of knap. Each header below is the reference for its own part, and these
// conventions hold in all of them:
//
// - Every failure throws `knap::Error`. A kernel's lambda is traced at the first launch, so that
//   launch throws for a mistake inside the lambda.
// - A function blocks the host only if its comment, or the comment of its class or header, says so.
// - Never pass the last parameter `detail::Caller here`. It captures your source line for messages.
// - Names in `knap::detail`, and members that start with `knap_`, are private and may change. Pass
//   an ordinary value where a parameter has one of these types:
//
//     detail::Size           a host integer
//     detail::IndexArgument  an integer, as a `Var` or a host value
//     detail::Condition      a `bool` or other number, as a `Var` or a host value
//     detail::VarArgument<T> a `Var<T>`, or anything that converts to one
//     detail::Initializer<T> the same, for one member of an aggregate
//     detail::Shape          an `Items` or a `Groups`
//     detail::CallOptions    a `Math`, a `Stream` or `{math, stream}`
//     detail::AnyInteger     an integer of any width, as a `Var` or a host value
//     detail::Bound          a host number
//     detail::LocatedText    a string
//     detail::LocatedKey<K>  a `Var<K>`, or anything that converts to one
//     detail::TileShape      `{rows, cols}`, as host integers
//     detail::TapeInput      a `Buffer` or a `Span`
//     detail::ConsumerStream a `Stream`
//
// These private names say what a template takes or returns:
//
//     detail::OnHost         a `Buffer`, `Span`, `Lazy` or `LazyPush`
//     detail::InKernel       a `View`, `Pull` or `Push`
//     detail::AnyArray       any of those
//     detail::PullArray      any of those but a `LazyPush` or a `Push`
//     detail::HostPull       a `Buffer`, `Span` or `Lazy`
//     detail::IndexArray     an array of integers
//     detail::ElementOf<A>   the type of an array's elements
//     detail::Number         `bool`, an integer or a float
//     detail::Real           `float`, `double` or a 16-bit float
//     detail::Storable       any type that a `Var` can hold
//     detail::Operand        a number or a `Vec`, as a `Var` or a host value
//     detail::ScalarOperand  a number, as a `Var` or a host value
//     detail::VecOperand     the same for a `Vec`; there are also `MatOperand` and `QuatOperand`
//     detail::AnySymbolic    at least one of these types is a `Var`
//     detail::VarIf<T, ...>  `Var<T>` if one of the other types is a `Var`, and otherwise `T`
//     detail::Omitted        an optional argument that is left out, as is `Absent`
//
// "knap/mpi.hpp" is not included here.
#pragma once

// These come first so that their advice has a short "included from" list.
// clang-format off
#include "knap/detail/host_calls.hpp"
#include "knap/detail/apply.hpp"
// clang-format on

#include "knap/aggregates.hpp"
#include "knap/algorithms.hpp"
#include "knap/arrays.hpp"
#include "knap/atomic.hpp"
#include "knap/buffer.hpp"
#include "knap/bundle.hpp"
#include "knap/complex.hpp"
#include "knap/control.hpp"
#include "knap/device.hpp"
#include "knap/dlpack.hpp"
#include "knap/elementary.hpp"
#include "knap/enum.hpp"
#include "knap/error.hpp"
#include "knap/expressions.hpp"
#include "knap/float16.hpp"
#include "knap/function.hpp"
#include "knap/item.hpp"
#include "knap/kernel.hpp"
#include "knap/math.hpp"
#include "knap/native.hpp"
#include "knap/pinned.hpp"
#include "knap/random.hpp"
#include "knap/range.hpp"
#include "knap/raw.hpp"
#include "knap/report.hpp"
#include "knap/stream.hpp"
#include "knap/struct.hpp"
#include "knap/subgroup.hpp"
#include "knap/tune.hpp"
#include "knap/var.hpp"
#include "knap/version.hpp"
#include "knap/view.hpp"
#include "knap/workgroup.hpp"
