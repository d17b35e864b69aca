cmake_minimum_required(VERSION 3.20)
project(tumble LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(TUMBLE_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
option(TUMBLE_UNITY "Compile the sources in a few large units; without it each is compiled alone" ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "Tumble needs GCC or Clang, not ${CMAKE_CXX_COMPILER_ID}. "
                      "On Windows, set CMAKE_ARGS=-TClangCL.")
endif()

# Fused multiply-adds would make results differ between processors. The solver reads its rows of
# floats as vectors, which strict aliasing forbids.
set(exact -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing)
if(MSVC) # clang-cl, which ignores Clang's own flags unless they are marked.
  list(TRANSFORM exact PREPEND /clang:)
  add_compile_options(${exact} /utf-8 /bigobj)
else()
  add_compile_options(${exact} -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi)
endif()
if(EMSCRIPTEN) # Never -mrelaxed-simd, whose results vary between processors.
  add_compile_options(-msimd128)
endif()
if(TUMBLE_SANITIZE)
  add_compile_options(-fsanitize=${TUMBLE_SANITIZE} -fno-sanitize-recover=all -DTUMBLE_SANITIZE)
  add_link_options(-fsanitize=${TUMBLE_SANITIZE})
  add_library(canary MODULE tests/hardening/canary.cpp)
  target_link_libraries(canary PRIVATE Threads::Threads)
endif()
include_directories(core)

# state/archive.h finds a struct's members by the most initialisers that it takes.
set(cases "{ static_assert(!sizeof(T*), \"a struct has too many members to be archived\"); }\n")
foreach(count RANGE 1 80)
  list(APPEND braces "{}")
  list(APPEND names "m${count}")
  list(JOIN braces ", " all_braces)
  list(JOIN names ", " all_names)
  string(PREPEND cases "if constexpr (requires { T{${all_braces}}; }) { auto& [${all_names}] = record; visit(${all_names}); } else\n")
endforeach()
file(CONFIGURE OUTPUT generated/member_cases.inc CONTENT "${cases}")
include_directories(${CMAKE_BINARY_DIR}/generated)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS core/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "core/(bindings|tests)/|kernels\\.cpp$")
add_library(engine OBJECT ${engine_sources})

# A folder is compiled as one unit, so that its headers are parsed and their templates instantiated once.
function(compile_together group)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()
compile_together(geometry core/base/*.cpp core/geometry/*.cpp core/collision/*.cpp)
compile_together(queries core/queries/*.cpp)
compile_together(dynamics core/dynamics/*.cpp)
compile_together(hierarchy core/hierarchy/*.cpp)
compile_together(systems core/systems/*.cpp)
compile_together(soft core/systems/soft/*.cpp)
compile_together(world core/world/*.cpp core/solver/*.cpp)
compile_together(serialize core/serialize/*.cpp)
set_source_files_properties(core/serialize/fingerprint.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(engine PROPERTIES UNITY_BUILD ${TUMBLE_UNITY} UNITY_BUILD_MODE GROUP)

# A snapshot's caches are laid out as the core's records are, so only the same sources may read them.
file(GLOB_RECURSE core_files CONFIGURE_DEPENDS core/*.h core/*.cpp)
list(FILTER core_files EXCLUDE REGEX "/core/tests/[^/]*$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${core_files})
set(fingerprint "${WIN32} ${CMAKE_SIZEOF_VOID_P}")
foreach(file IN LISTS core_files)
  file(SHA256 ${file} part)
  string(SHA256 fingerprint "${fingerprint}${part}")
endforeach()
set_source_files_properties(core/serialize/fingerprint.cpp PROPERTIES
                            COMPILE_DEFINITIONS TUMBLE_FINGERPRINT="${fingerprint}")
set(objects engine)

function(add_kernels name lanes narrower)
  add_library(kernels_${name} OBJECT core/solver/kernels.cpp core/queries/ray_kernels.cpp
              core/systems/soft/kernels.cpp)
  # The direct solver gains nothing from AVX-512, for which GCC fuses its multiply-adds whatever it is told.
  if(lanes LESS 16)
    target_sources(kernels_${name} PRIVATE core/solver/direct/kernels.cpp)
  endif()
  target_compile_definitions(kernels_${name} PRIVATE TUMBLE_SIMD=${name} TUMBLE_LANES=${lanes}
                             TUMBLE_NARROWER=${narrower})
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  # The linker keeps one copy of a function that was not inlined. With AVX, vectors are passed in other
  # registers, so a copy must serve only its own instruction set: each wide set gets its own namespace.
  # The standard library's functions take no vectors, and of those the linker keeps the first, the narrowest.
  if(lanes GREATER 4)
    target_compile_definitions(kernels_${name} PRIVATE tumble=tumble_${name})
  endif()
  set(objects ${objects} kernels_${name} PARENT_SCOPE)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(sse2 4 nullptr)
  if(NOT TUMBLE_SANITIZE)
    add_kernels(avx2 8 &simd_sse2 -mavx2)
    add_kernels(avx512 16 &simd_avx2 -mavx512f -mavx512dq -mavx512vl)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|ARM64")
  add_kernels(neon 4 nullptr)
else()
  add_kernels(portable 4 nullptr)
endif()

# The native unit tests, which .ci/sanitize runs. No other build needs doctest.
if(TUMBLE_SANITIZE)
  find_package(doctest REQUIRED)
  if(TUMBLE_SANITIZE STREQUAL "thread") # The other tests start no threads.
    set(test_sources core/tests/thread_pool_test.cpp)
  else()
    file(GLOB test_sources CONFIGURE_DEPENDS core/tests/*_test.cpp)
  endif()
  add_executable(core_tests core/tests/main.cpp ${test_sources})
  # Each check is then one call, which compiles much faster.
  target_compile_definitions(core_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_link_libraries(core_tests PRIVATE ${objects} doctest::doctest Threads::Threads)
endif()

file(GLOB binding_sources CONFIGURE_DEPENDS core/bindings/*.cpp)
# A domain of its own keeps our exception translators away from other nanobind extensions.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tumble ${binding_sources})
set_target_properties(_core nanobind-static PROPERTIES UNITY_BUILD ${TUMBLE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
# The bindings only pass arguments on, so -O3 would cost build time for nothing.
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(_core PRIVATE ${objects} Threads::Threads)
install(TARGETS _core LIBRARY DESTINATION tumble)
