import { rmSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { GenieError } from '../../../protocol/errors';
import { environment } from '../../../protocol/methods/define';
import type { GeniePaths } from '../../../protocol/paths';
import { shellQuote } from '../../../protocol/text';
import type { Agent } from '../../entities/agent';
import { removeSandbox } from '../sandboxes/places';
import { briefingSchema, NO_BRIEFING, type Briefing } from './briefing';
import { readJson, replaceFile, replaceFileQuickly } from '../../support/files';
import { namesIn } from '../../support/folders';
import type { Environment } from '../../support/programs';

/** Each agent's private folder. Its environment lives here alone: never in the database, a log or a command line. */
export class LaunchFiles {
  private readonly environments = new Map<string, Environment>();

  constructor(private readonly paths: GeniePaths) {}

  folderOf(agent: Agent): string {
    return path.join(this.paths.agents, agent.id);
  }

  saveEnvironment(agent: Agent, env: Environment): void {
    replaceFile(this.environmentFileOf(agent), JSON.stringify(env));
    this.environments.set(agent.id, env);
  }

  findEnvironment(agent: Agent): Environment | undefined {
    const env =
      this.environments.get(agent.id) ?? environment.safeParse(readJson(this.environmentFileOf(agent))).data;
    if (env) this.environments.set(agent.id, env);
    return env;
  }

  environmentOf(agent: Agent): Environment {
    const env = this.findEnvironment(agent);
    if (!env) {
      throw new GenieError(
        'invalid_state',
        agent.isImported
          ? `Agent "${agent.name}" belongs to the GENIE_HOME that this one was copied or restored from. Resume it there, or spawn a new one here.`
          : `The environment of agent "${agent.name}" is gone from ${this.environmentFileOf(agent)}. Kill the agent and spawn a new one.`,
      );
    }
    return env;
  }

  private environmentFileOf(agent: Agent): string {
    return path.join(this.folderOf(agent), 'environment.json');
  }

  saveBriefing(agent: Agent, briefing: Briefing): void {
    replaceFile(path.join(this.folderOf(agent), 'briefing.json'), JSON.stringify(briefing));
  }

  briefingOf(agent: Agent): Briefing {
    return (
      briefingSchema.safeParse(readJson(path.join(this.folderOf(agent), 'briefing.json'))).data ?? NO_BRIEFING
    );
  }

  /** Writes the provider's files and a script that starts it; returns the pane's command. */
  write(agent: Agent, files: Record<string, string>, env: Environment, argv: string[]): string[] {
    const folder = this.folderOf(agent);
    for (const [name, text] of Object.entries(files)) replaceFileQuickly(path.join(folder, name), text);
    const script = [
      // tmux falls back to another folder without a word.
      `cd ${shellQuote(agent.cwd)} || exit 1`,
      // `command` keeps a read-only name, such as bash's UID, from ending the script.
      ...Object.entries(env).map(
        ([name, value]) => `command export ${name}=${shellQuote(value)} 2>/dev/null`,
      ),
      `exec ${argv.map(shellQuote).join(' ')}`,
    ];
    const file = path.join(folder, 'launch.sh');
    replaceFileQuickly(file, `${script.join('\n')}\n`);
    return ['/bin/sh', file];
  }

  remove(agent: Agent): void {
    this.environments.delete(agent.id);
    rmSync(this.folderOf(agent), { recursive: true, force: true });
    if (agent.options.sandbox) removeSandbox(this.paths, agent.id);
  }

  /** The agents that have a folder. */
  ids(): string[] {
    return namesIn(this.paths.agents).filter((name) => z.uuid().safeParse(name).success);
  }
}
