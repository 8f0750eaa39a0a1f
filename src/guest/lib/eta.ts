/** The module `eta`, without its templates in files. */
import * as eta from 'eta/core';

if (!libraryHost.allowEval) {
  throw new EvalError("require('eta') needs the allowEval option, since Eta's templates are JavaScript code");
}

export default { ...eta };
