// A Python extension whose kernel works in place on any library's arrays, through DLPack.
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <knap/knap.hpp>

using namespace knap;

namespace {

const Kernel saxpy_kernel{"saxpy", [](Var<float> a, View<const float, 2> x, View<float, 2> y) {
                            const Index row = item_id(0), col = item_id(1);
                            y(row, col) += a * x(row, col);
                          }};

/// Python already has the exception to raise.
struct Raised {};

using Object = std::unique_ptr<PyObject, decltype(&Py_DecRef)>;

Object own(PyObject* result) {
  if (result == nullptr) throw Raised();
  return {result, Py_DecRef};
}

bool is_cuda(const Stream& stream) { return stream.device().target().dialect == Dialect::cuda; }

/// On the array's device. `handle` is the caller's CUDA stream.
Stream stream_for(PyObject* array, uint64_t handle) {
  constexpr int dlpack_cuda = 2;
  int type = 0;
  int number = 0;
  if (PyArg_ParseTuple(own(PyObject_CallMethod(array, "__dlpack_device__", nullptr)).get(), "ii",
                       &type, &number) == 0)
    throw Raised();
  if (type != dlpack_cuda) return Device::open("cpu").main_stream();
  return native::wrap_cuda_stream(Device::open("cuda:" + std::to_string(number)),
                                  std::bit_cast<CUstream_st*>(handle));
}

template <class T>
Span<T, 2> matrix_of(PyObject* array, const Stream& stream) {
  const Object method = own(PyObject_GetAttrString(array, "__dlpack__"));
  const Object options =
      own(is_cuda(stream) ? Py_BuildValue("{sK}", "stream", native::cuda(stream)) : PyDict_New());
  const Object capsule = own(PyObject_Call(method.get(), own(PyTuple_New(0)).get(), options.get()));
  auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.get(), "dltensor"));
  if (tensor == nullptr) throw Raised();
  Span<T, 2> matrix = from_dlpack<T, 2>(stream.device(), tensor);
  PyCapsule_SetName(capsule.get(), "used_dltensor");  // it is now knap's to delete
  return matrix;
}

PyObject* saxpy(PyObject* /*module*/, PyObject* arguments) try {
  float a = 0;
  PyObject* x_array = nullptr;
  PyObject* y_array = nullptr;
  unsigned long long handle = 0;
  if (PyArg_ParseTuple(arguments, "fOO|K", &a, &x_array, &y_array, &handle) == 0) return nullptr;
  const Stream stream = stream_for(x_array, handle);
  const auto x = matrix_of<const float>(x_array, stream);
  const auto y = matrix_of<float>(y_array, stream);
  if (x.extent(0) != y.extent(0) || x.extent(1) != y.extent(1))
    throw std::invalid_argument("x and y have different shapes");
  stream.launch(saxpy_kernel, Items{x.extent(0), x.extent(1)}, a, x, y);
  Py_RETURN_NONE;
} catch (const Raised&) {
  return nullptr;
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_ValueError, error.what());
  return nullptr;
}

}  // namespace

PyMODINIT_FUNC PyInit_knap_example() {
  static std::array<PyMethodDef, 2> methods{
      {{"saxpy", saxpy, METH_VARARGS,
        "saxpy(a, x, y, stream=0): y += a * x, for float32 matrices. "
        "No element of y may be another element of x or y."},
       {}}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT,
                                "knap_example",
                                nullptr,
                                -1,
                                methods.data(),
                                nullptr,
                                nullptr,
                                nullptr,
                                nullptr};
  return PyModule_Create(&definition);
}
