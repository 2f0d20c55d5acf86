import { callerEnvironment, type Request } from '../../protocol/client';
import type { Params } from '../../protocol/methods';
import { withoutLinks } from '../wording/inert';

/** Gives the complaint about a name, if there is one. */
export type NameCheck = (typed: string) => Promise<string | undefined>;

/** Asks the controller, which has the rules. If that fails, the command's own request says why. */
export function nameCheck(request: Request, kind: Params<'names/check'>['kind']): NameCheck {
  return async (typed) => {
    const name = typed.trim();
    if (name === '') return 'Type a name.';
    const params = { kind, name, env: callerEnvironment(process.env) };
    const { problem } = await request('names/check', params).catch(() => ({ problem: null }));
    return problem === null ? undefined : withoutLinks(problem);
  };
}

export function slugOf(name: string): string {
  return name.trim().replace(/\s+/g, '-');
}

export function wishNameCheck(request: Request): NameCheck {
  return (typed) => nameCheck(request, 'wish')(slugOf(typed));
}
