import { rmSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { environment } from '../../../protocol/methods/define';
import type { GeniePaths } from '../../../protocol/paths';
import type { Team } from '../../entities/team';
import { readJson, replaceFile } from '../../support/files';
import type { Environment } from '../../support/programs';
import { withLogin, type Renewal } from '../../system/processes/renewal';

const loginsSchema = z.object({
  /** What a person has handed over since. It may hold more than the team's agents were given. */
  present: environment,
  /** The tokens that were replaced, by a numbered name. They may still work, and a running agent still has them. */
  former: environment,
});
type Logins = z.output<typeof loginsSchema>;

/** The environment of whoever created each team, for its git, set-up and validation. It is in these files alone. */
export class TeamEnvironments {
  constructor(private readonly paths: GeniePaths) {}

  fileOf(team: Team): string {
    return path.join(this.paths.controller, `team-${team.id}.json`);
  }

  save(team: Team, env: Environment): void {
    replaceFile(this.fileOf(team), JSON.stringify(env));
  }

  read(team: Team): Environment | undefined {
    return environment.safeParse(readJson(this.fileOf(team))).data;
  }

  /** The environment of genie's own git and gh. */
  readForGit(team: Team): Environment | undefined {
    const env = this.read(team);
    return env && withLogin(env, this.loginsOf(team).present);
  }

  /** The variables of its other logins, for the scan for secrets. */
  readLogins(team: Team): Environment {
    const { present, former } = this.loginsOf(team);
    return { ...former, ...present };
  }

  async renew(team: Team, renewal: Renewal, options: { isHandover: boolean }): Promise<void> {
    const env = this.read(team);
    if (!env) return;
    const { present, former } = this.loginsOf(team);
    const renewed = await renewal.of(env, options);
    const mended = await renewal.of(present, options);
    const next = options.isHandover ? withLogin(mended, await renewal.working()) : mended;
    // Its files may have been removed meanwhile.
    if ((renewed === env && next === present) || !this.read(team)) return;
    const kept = Object.values({ ...renewed, ...next });
    for (const [name, value] of [...Object.entries(env), ...Object.entries(present)]) {
      if (name.endsWith('_TOKEN') && ![...kept, ...Object.values(former)].includes(value))
        former[`${name}_${Object.keys(former).length + 1}`] = value;
    }
    replaceFile(this.loginsFileOf(team), JSON.stringify({ present: next, former } satisfies Logins));
    this.save(team, renewed);
  }

  remove(team: Team): void {
    for (const file of [this.loginsFileOf(team), this.fileOf(team)]) rmSync(file, { force: true });
  }

  private loginsFileOf(team: Team): string {
    return path.join(this.paths.controller, `team-${team.id}-logins.json`);
  }

  private loginsOf(team: Team): Logins {
    return loginsSchema.safeParse(readJson(this.loginsFileOf(team))).data ?? { present: {}, former: {} };
  }
}
