/** `POST /v1/judge` */
import type { FastifyInstance } from 'fastify';
import { admitJudging } from '../judging.js';
import { judgingFacts } from '../log.js';
import { parseBody } from '../refusal.js';
import type { Runner } from '../runner.js';
import type { TextBody } from './body.js';
import { EventStream, wantsEvents } from './event-stream.js';
import type { Metrics } from './metrics.js';

export function judgeRoutes(app: FastifyInstance, runner: Runner, metrics: Metrics): void {
  app.post<TextBody>('/v1/judge', async (request, reply) => {
    const options = admitJudging(runner.policy, parseBody(request.body), request.tenant);
    const events = wantsEvents(request) ? new EventStream(reply) : undefined;
    options.signal = request.hangUp;
    options.onCase = (result, index) => {
      metrics.run({ ...result, lang: options.lang });
      // A `busy` case is answered with a 429, which is possible only while no event has been sent.
      if (result.status !== 'busy') events?.send('case', { index, ...result });
    };
    const judged = runner.judge(options).then((report) => {
      request.run = judgingFacts(options, report);
      return report;
    });
    return events ? events.endWith(judged) : judged;
  });
}
