import { say } from './steps';
import type { Match, ModelRequest, Step } from './types';

export function matches(match: Match, request: ModelRequest): boolean {
  if (typeof match === 'string') return request.latest.includes(match);
  return match instanceof RegExp ? request.latest.search(match) >= 0 : Boolean(match(request));
}

/** Decides which step answers a request. Each turn of each conversation plays a script from its start. */
export class Scripts {
  private readonly scripts: { match: Match; steps: Step[]; played: Map<string, number> }[] = [];

  add(match: Match, steps: Step[]): void {
    this.scripts.unshift({ match, steps, played: new Map() });
  }

  next(request: ModelRequest): Step {
    const script = this.scripts.find(({ match }) => matches(match, request));
    if (!script) return say('ok');
    const turn = `${request.session} ${request.userTexts.length} ${request.latest}`;
    let position = script.played.get(turn) ?? 0;
    script.played.set(turn, position + 1);
    return script.steps.find((step) => (position -= 'times' in step ? step.times : 1) < 0) ?? say('ok');
  }
}
