/** Runs programs in the jail. */
import { GloveboxError } from '../../protocol/errors.js';
import type { Backend, Lack, LanguageInfo, ProgramResult } from '../../protocol/types.js';
import type { ProgramRequest, Settings } from '../options.js';

export class ProgramRunner {
  constructor(
    readonly settings: Settings,
    readonly openNetwork: (request: ProgramRequest) => Promise<unknown>,
  ) {}

  async run(_request: ProgramRequest): Promise<ProgramResult> {
    throw new GloveboxError('GLOVEBOX_NO_JAIL', 'This build has no jail for programs');
  }

  async compile(
    request: ProgramRequest,
  ): Promise<{ result: ProgramResult; run(request: ProgramRequest): Promise<ProgramResult> }> {
    return { result: await this.run(request), run: (each) => this.run(each) };
  }

  async probe(): Promise<{
    backend: Backend | null;
    binPath: string | null;
    layers: string[];
    languages: LanguageInfo[];
    lacks: Lack[];
  }> {
    return { backend: null, binPath: null, layers: [], languages: [], lacks: [] };
  }

  async close(): Promise<void> {}
}
