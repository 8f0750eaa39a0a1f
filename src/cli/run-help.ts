import { EXIT_CODES_HELP } from './exit-codes.js';

export const HELP = `Usage: glovebox run FILE|- [options] [-- ARGUMENTS]
       glovebox run -e CODE [options] [-- ARGUMENTS]

Runs a snippet (JavaScript, TypeScript) and prints its logs and its value, or runs a program
(python3, node, bash, sh, c, cpp, java, go, rust, ruby, php, perl, lua) and passes on its output.

  -e, --eval CODE        run this text
  -l, --lang NAME        the language (default: by the file's extension or shebang, or javascript)
      --json             print only the whole result, as JSON
      --tenant NAME      whose code it is

Limits:
  -t, --timeout MS       wall time (default 3000; programs 30000)
      --cpu-timeout MS   CPU time (default: the timeout)
  -m, --memory-limit MIB memory (default 128; programs 512)
      --output-limit N   bytes of output (default 8388608)
      --process-limit N  a program's processes and threads (default 128)
      --disk-limit MIB   a program's files (default 256)
      --stack-limit MIB  a program's stack (default: the memory limit)

Network, which is off by default:
      --allow-net HOSTS  such as api.example.com,*.example.org:443, or * for the public internet
      --tor[=HOST:PORT]  send everything through Tor (default 127.0.0.1:9050)

Snippets:
  -p, --params JSON      the input, or @FILE to read it from a file
      --package NAME     an npm package from this folder's node_modules, for require and import
      --module NAME=FILE a JavaScript, TypeScript or JSON file, for require and import
      --entry NAME       the export to call with the params
      --allow-eval       allow eval, the function constructors and WebAssembly
      --preset miniapps  run it as a miniApps script; --ocpvars JSON|@FILE is its second input
      --timezone NAME    an IANA time zone (default UTC)
      --engine NAME      auto, v8 or quickjs

Programs:
      --stdin FILE       its input (default: this command's own)
      --env NAME=VALUE   an environment variable
      --file [NAME=]FILE a file to put beside it: data, or another source to compile with it
      --filename NAME    the name that its source gets
      --compile-arg=WORD a word for the compiler, as in --compile-arg=-std=c++17
      --backend NAME     auto, bwrap or firejail

Examples:
  glovebox run -e '"Hi " + params.name' --params '{"name": "Ada"}'
  glovebox run rule.ts --params @order.json --timeout 50 --json
  echo 6 7 | glovebox run multiply.py --memory-limit 64
  glovebox run fetch.js --allow-net api.example.com

${EXIT_CODES_HELP}`;
