import path from 'node:path';
import type { AgentView } from '../../../protocol/agents';
import type { GenieEvent } from '../../../protocol/events';
import { teamOfWish } from '../../../protocol/wishes';
import { workspaceOf } from '../../system/git/workspace';
import type { Requests } from '../../system/rpc/server';
import { wishFileAt } from '../wishes/files';
import type { Progress } from './lenses';

/** Finds the team that runs a wish, and says when the answer may have changed. */
export class LiveRuns {
  private readonly followed = new Set<string>();
  private readonly waiting = new Set<string>();

  constructor(
    private readonly from: Requests,
    private readonly onChange: () => void,
  ) {}

  async progressOf(file: string): Promise<Progress | undefined> {
    const workspace = await workspaceOf(path.dirname(file));
    const request = this.from(workspace, (event) => this.hear(event));
    if (!this.followed.has(workspace)) {
      await request('events/subscribe', {});
      this.followed.add(workspace);
    }
    const team = teamOfWish(await request('teams/list', {}), wishFileAt(file).slug);
    if (!team) return undefined;
    const members = await request('agents/list', { team: team.name });
    for (const member of members) this.note(member);
    return { team, members, status: await request('runs/status', { team: team.name }) };
  }

  private hear(event: GenieEvent): void {
    if (event.type === 'agent' ? this.note(event.agent) : event.type === 'run' || event.type === 'team')
      this.onChange();
  }

  /** Returns true if a team member has begun or ceased to need the user. No lens shows an agent's other changes. */
  private note({ id, team, activity }: AgentView): boolean {
    if (team === null || activity !== 'needs-you') return this.waiting.delete(id);
    return !this.waiting.has(id) && Boolean(this.waiting.add(id));
  }
}
