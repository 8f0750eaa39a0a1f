/** A worker process. The host's messages arrive on fd 0, and answers leave on fd 1. */
import { FrameReader, wireOf } from '../protocol/frames.js';
import { type HostMessage, ToHost, ToWorker } from '../protocol/messages.js';
import { chooseEngine } from './choose-engine.js';
import type { Engine } from './engine.js';
import { open } from './outbox.js';
import type { Listener } from './pipes.js';
import { Run } from './run.js';
import { Scheduler } from './scheduler.js';
import { addSource, forgetSource } from './sources.js';
import { warmUp } from './warm-up.js';

const READ_BYTES = 256 * 1024;

/** A plain exit would wait for isolates that may never stop. */
const die = (): void => void process.kill(process.pid, 'SIGKILL');

function listenerFor(engine: Engine, scheduler: Scheduler): Listener {
  let isIdle = true;
  const reader = new FrameReader((tuple, bodies) => {
    const message = tuple as HostMessage;
    // These two only prepare for a run.
    isIdle &&= message[0] === ToWorker.Grant || message[0] === ToWorker.Source;
    switch (message[0]) {
      case ToWorker.Run:
        return scheduler.add(new Run(message[1], bodies));
      case ToWorker.Reply:
        return scheduler.reply(message[1], message[2], message[3], message[4], wireOf(bodies));
      case ToWorker.Waited:
        return scheduler.waited(message[1], message[2]);
      case ToWorker.Grant:
        return scheduler.grant(message[1]);
      case ToWorker.Trim:
        return scheduler.trim(message[1]);
      case ToWorker.Source:
        return addSource(message[1], bodies[0] as string);
      case ToWorker.Forget:
        return forgetSource(message[1]);
      case ToWorker.Stop:
        return scheduler.stop(message[1]);
      case ToWorker.CloseSession:
        return scheduler.closeSession(message[1]);
      case ToWorker.WarmUp:
        return warmUp(engine);
    }
  }, READ_BYTES);
  return {
    buffer: () => reader.nextBuffer(),
    received(buffer, length) {
      reader.received(buffer, length);
      scheduler.pump();
    },
    isIdle: () => isIdle,
    closed: die,
  };
}

process.on('uncaughtException', (error) => {
  process.stderr.write(`${error?.stack ?? error}\n`, die);
});

const [wantedEngine = 'auto', isolatedVm = '', shareBytes, maxIdleBytes] = process.argv.slice(2);
chooseEngine(wantedEngine, isolatedVm).then(({ engine, whyNotV8 }) => {
  const scheduler = new Scheduler(engine, Number(shareBytes), Number(maxIdleBytes));
  open([ToHost.Ready, engine.name, whyNotV8], listenerFor(engine, scheduler));
});
