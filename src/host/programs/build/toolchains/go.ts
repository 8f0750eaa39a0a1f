/** Go. Its toolchain ships the standard library as source, and a jail starts with an empty build cache. */
import { posix } from 'node:path';
import { OWN_FOLDER, type Toolchain, usableCores } from './toolchain.js';

const BUILD_ENV = {
  GOCACHE: `${OWN_FOLDER}/cache`,
  GOPATH: `${OWN_FOLDER}/go`,
  // Go ignores a go.mod in the temporary folder, which is otherwise the run's own /tmp.
  TMPDIR: OWN_FOLDER,
  // There is no network, so a missing module should say so at once.
  GOPROXY: 'off',
  GOTOOLCHAIN: 'local',
  // With no folder for its settings, Go keeps no telemetry, and starts no process to tend it.
  XDG_CONFIG_HOME: 'none',
};

/**
 * Go must be able to write to its cache, so each build gets a cache of its own, filled with links to the shared one.
 * trim.txt tells Go that the cache was tidied just now. Whatever Go cannot use here, it compiles again.
 */
const LINK_CACHE = 'cp -rs "$0/cache" "$GOCACHE" && date +%s >"$GOCACHE/trim.txt"; exec "$@"';

/** What contest solutions and short scripts import. It builds in a fraction of the whole library's time. */
const COMMON_PACKAGES = `bufio bytes container/heap container/list container/ring context encoding/binary encoding/csv
  encoding/json errors flag fmt io io/ioutil log math math/big math/bits math/cmplx math/rand os reflect regexp runtime
  runtime/debug sort strconv strings sync sync/atomic time unicode unicode/utf8 unsafe`.split(/\s+/);
/** Older toolchains lack these, so the recipe cannot name them. Where they exist, the common packages import them. */
const NEWER_PACKAGES = ['cmp', 'iter', 'maps', 'slices'];

/** A misread import costs only time: Go compiles whatever it does not find in its cache. */
function importsOnlyCommon(text: string): boolean {
  const declarations = text.match(/\bimport\s*(?:\([^)]{0,10000}|[^\n;]{0,1000})/g) ?? [];
  const paths = declarations.flatMap((each) => [...each.matchAll(/"([^"]*)"/g)].map((match) => match[1] as string));
  return paths.every((path) => COMMON_PACKAGES.includes(path) || NEWER_PACKAGES.includes(path));
}

export const go: Toolchain = {
  program: /^go$/,
  packages: { debian: 'golang-go', conda: 'go' },
  versionArgs: ['version'],
  libraries: ['.mod', '.sum'],

  /** A package is one folder. Go finds the others through go.mod. */
  linked: (_sources, main) => (name) => posix.dirname(name) === posix.dirname(main) && !name.endsWith('_test.go'),

  async compile(argv, { binary, request, texts, shared }) {
    const isCommon = texts.every(importsOnlyCommon);
    const folder = await shared({
      name: isCommon ? 'go-common' : 'go-std',
      argv: [binary, 'build', ...(isCommon ? COMMON_PACKAGES : ['std'])],
      env: BUILD_ENV,
      keep: ['cache/??/*'],
    });
    return {
      argv: folder ? ['/bin/sh', '-c', LINK_CACHE, folder, ...argv] : argv,
      // It compiles as many packages at once as it has cores, each with threads of its own.
      env: { ...BUILD_ENV, GOMAXPROCS: `${Math.min(4, usableCores(request))}` },
    };
  },

  run(argv, request) {
    // A soft limit: the collector works harder as the heap nears it. The rest is for the program's code, and overshoot.
    const softLimit = Math.max(4, Math.floor(request.memoryLimit * 0.85) - 12);
    return { argv, env: { GOMEMLIMIT: `${softLimit}MiB`, GOMAXPROCS: `${usableCores(request)}` } };
  },
};
