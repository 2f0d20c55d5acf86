import { rmSync } from 'node:fs';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import type { NewAgent } from '../../agents/launch/new-agent';
import type { PastRewind } from '../../domain/rewinds';
import type { ForkOrigin } from '../../entities/agent';
import type { Briefing } from '../../state/agents/briefing';
import { readJson, replaceFile } from '../../support/files';
import { namesIn } from '../../support/folders';
import type { Environment } from '../../support/programs';
import type { LocalStart } from '../teams/starting-point';

/** The part of the source's conversation that a fork gets. */
export interface ForkedConversation {
  provider: NewAgent['provider'];
  log: string;
  end: number;
  /** The source's present log, which has its latest settings. */
  settingsFrom: string | null;
  /** Those that had happened by then. */
  rewinds: PastRewind[];
  /** The last turn failed, so a hand-over asks to carry it on. */
  goesOn: boolean;
}

/** All that it takes to make a fork, even if its source is gone by then. */
export interface ForkIntent {
  /** Its `cwd` is still the source's. */
  agent: NewAgent & { options: { forkOf: ForkOrigin } };
  /** The model in use, and whether the conversation has yet to record it. */
  model: { name: string | null; isChosen: boolean };
  env: Environment;
  briefing: Briefing;
  /** Where its branch is cut. The snapshot takes it on from there. */
  start: LocalStart;
  /** Whether its set-up and hooks run in a sandbox although the agent's commands may not. */
  hasSandboxedCode?: boolean | undefined;
  snapshot: string;
  conversation: ForkedConversation | null;
}

/** The forks that are under way. They are files and no rows, because each holds an environment. */
export class ForkIntents {
  private readonly folder: string;

  constructor(paths: GeniePaths) {
    this.folder = path.join(paths.controller, 'forks');
  }

  all(): ForkIntent[] {
    return namesIn(this.folder).flatMap(
      (name) => (name.endsWith('.json') && this.get(path.parse(name).name)) || [],
    );
  }

  /** By the id of the new agent. */
  get(id: string): ForkIntent | undefined {
    return readJson(this.fileOf(id)) as ForkIntent | undefined;
  }

  save(intent: ForkIntent): void {
    replaceFile(this.fileOf(intent.agent.id), JSON.stringify(intent));
  }

  remove(id: string): void {
    rmSync(this.fileOf(id), { force: true });
  }

  private fileOf(id: string): string {
    return path.join(this.folder, `${id}.json`);
  }
}
