project(
  'splitwood', 'c', 'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'b_ndebug=true'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
libm = cc.find_library('m', required: false)

# Fused multiply-adds would let the same data give different trees on different processors.
c_args = cc.get_supported_arguments('-ffp-contract=off', '-fno-math-errno', '-g0')
# A criterion passes its score to the shared loops, and GCC would call it for every row.
inlined = cc.has_function_attribute('always_inline') and get_option('optimization') != '0' ? [
  '-DCYTHON_INLINE=inline __attribute__((always_inline))',
] : []
checks = get_option('bounds_checks') ? 'True' : 'False'
cython_args = [
  '-I', meson.current_source_dir() / 'src',
  '--shared=splitwood._cyutility',
  '-X', f'boundscheck=@checks@,initializedcheck=@checks@,wraparound=False,cdivision=True',
]

# One copy of Cython's memoryview runtime, which would otherwise be most of every kernel.
runtime = custom_target(
  output: '_cyutility.c',
  command: [meson.get_compiler('cython').cmd_array(), '-3', '--generate-shared=@OUTPUT@'],
)
py.extension_module('_cyutility', runtime, c_args: c_args, subdir: 'splitwood', install: true)

kernels = {
  'columns': ['_codes'],
  'data': ['_hashing', '_matrix', '_sketch'],
  'targets': ['_passes'],
  'trees': ['_routing', '_walks'],
  'grow/criteria': [
    '_chi_square', '_criterion', '_deviance', '_entropy', '_gini', '_squares', '_tails', '_twoing',
    '_variance',
  ],
  'grow/rows': [
    '_bins', '_children', '_coded', '_coding', '_lists', '_slots', '_sorting', '_values',
  ],
  'grow/search': [
    '_candidates', '_chaid', '_choice', '_groups', '_histogram', '_intervals', '_quinlan',
    '_rounding', '_scan', '_search', '_subsets', '_surrogates',
  ],
  'grow/worth': ['_gain_ratio'],
  'prune': ['_pessimistic', '_subtrees'],
  'methods': ['_rule_sets'],
  'methods/sums': ['_terms'],
  'results': ['_deciles'],
  'assess': ['_shapley'],
}

cython_sources = []
foreach package, names : kernels
  foreach name : names
    py.extension_module(
      name, 'src/splitwood' / package / name + '.pyx',
      c_args: c_args + (package == 'grow/criteria' ? inlined : []),
      cython_args: cython_args,
      dependencies: libm,
      subdir: 'splitwood' / package,
      install: true,
    )
    cython_sources += [package / name + '.pyx', package / name + '.pxd']
  endforeach
endforeach

install_subdir(
  'src/splitwood',
  install_dir: py.get_install_dir(),
  exclude_files: cython_sources + [
    '_hash_tables.pxd', '_prefetch.pxd', '_tolerances.pxd', 'columns/_arrow.pxd', 'grow/_state.pxd',
    'grow/criteria/_loops.pxd',
  ],
)
