/** The guest runtime: it sets up a new context, then takes the worker's turns. */
import { ContextFlag, type TurnFunction } from '../protocol/turns.js';
import { installAtomicsWait } from './atomics-wait.js';
import { forbidCodeGeneration } from './evaluate.js';
import { installGlobals } from './globals.js';
import { installExactJsonParse } from './json-parse.js';
import { guardLateCallbacks } from './late-callbacks.js';
import { contextFlags, isQuickJs } from './port.js';
import { installPrefixHiding } from './prefixed-functions.js';
import { installRandom } from './random.js';
import { prepareRecycling } from './recycle/recycle.js';
import { installStackFormat } from './stack.js';
import { makeTurnFunction } from './turns.js';

/** The function that wraps the bundle returns this. */
declare var TAKE_TURN: TurnFunction;

installStackFormat();
installRandom();
guardLateCallbacks();
installAtomicsWait();
installGlobals();
if (!isQuickJs) installExactJsonParse();
if (contextFlags & ContextFlag.Session) installPrefixHiding();
if (!(contextFlags & ContextFlag.AllowEval)) forbidCodeGeneration();

TAKE_TURN = makeTurnFunction(contextFlags & ContextFlag.Recycled ? prepareRecycling() : undefined);
