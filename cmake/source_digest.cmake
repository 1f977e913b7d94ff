# Writes OUTPUT, which defines knap::compiler::source_digest() for the tree at ROOT.
file(GLOB_RECURSE files ${ROOT}/src/*pp ${ROOT}/include/*pp)
set(digest "")
foreach(file IN LISTS files)
  file(SHA256 ${file} own)
  string(SHA256 digest ${digest}${own})
endforeach()
file(WRITE ${OUTPUT} "#include \"compiler/source_digest.hpp\"\n"
                     "std::string_view knap::compiler::source_digest() { return \"${digest}\"; }\n")
