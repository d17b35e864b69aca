cmake_minimum_required(VERSION 3.20)
project(tumble LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(TUMBLE_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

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
if(TUMBLE_SANITIZE)
  add_compile_options(-fsanitize=${TUMBLE_SANITIZE} -fno-sanitize-recover=all -DTUMBLE_SANITIZE)
  add_link_options(-fsanitize=${TUMBLE_SANITIZE})
  add_library(canary MODULE tests/hardening/canary.cpp)
  target_link_libraries(canary PRIVATE Threads::Threads)
endif()
include_directories(core)

file(GLOB engine_sources CONFIGURE_DEPENDS
     core/base/*.cpp core/geometry/*.cpp core/narrowphase/*.cpp core/world/*.cpp)
add_library(engine OBJECT ${engine_sources} core/solver/choose.cpp core/solver/islands.cpp
            core/solver/direct/ordering.cpp core/state/fingerprint.cpp)

# A snapshot's caches are laid out as the core's records are, so only the same sources may read them.
file(GLOB_RECURSE core_files CONFIGURE_DEPENDS core/*.h core/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${core_files})
set(fingerprint "${WIN32} ${CMAKE_SIZEOF_VOID_P}")
foreach(file IN LISTS core_files)
  file(SHA256 ${file} part)
  string(SHA256 fingerprint "${fingerprint}${part}")
endforeach()
set_source_files_properties(core/state/fingerprint.cpp PROPERTIES
                            COMPILE_DEFINITIONS TUMBLE_FINGERPRINT="${fingerprint}")
set(objects engine)

function(add_kernels name lanes narrower)
  add_library(kernels_${name} OBJECT core/solver/kernels.cpp core/rays/kernels.cpp)
  # The direct solver gains nothing from AVX-512, for which GCC fuses its multiply-adds whatever it is told.
  if(lanes LESS 16)
    target_sources(kernels_${name} PRIVATE core/solver/direct/kernels.cpp)
  endif()
  target_compile_definitions(kernels_${name} PRIVATE TUMBLE_SIMD=${name} TUMBLE_LANES=${lanes}
                             TUMBLE_NARROWER=${narrower})
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  set(objects ${objects} kernels_${name} PARENT_SCOPE)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(sse2 4 nullptr)
  if(NOT TUMBLE_SANITIZE)
    add_kernels(avx2 8 &simd::sse2 -mavx2)
    add_kernels(avx512 16 &simd::avx2 -mavx512f -mavx512dq -mavx512vl)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|ARM64")
  add_kernels(neon 4 nullptr)
else()
  add_kernels(portable 4 nullptr)
endif()

file(GLOB binding_sources CONFIGURE_DEPENDS core/bindings/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${binding_sources})
if(TUMBLE_SANITIZE)
  # Most of the time goes into instrumenting templates, which one unit does only once.
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
else()
  # Only the queries' loops are worth the compile time of -O3.
  target_compile_options(_core PRIVATE -O2)
  set_source_files_properties(core/bindings/queries.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
target_link_libraries(_core PRIVATE ${objects} Threads::Threads)
install(TARGETS _core LIBRARY DESTINATION tumble)
