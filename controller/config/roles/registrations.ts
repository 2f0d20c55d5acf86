import { existsSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { PROMPT_MODES } from '../../../protocol/agents';
import { agentProvider } from '../../../protocol/methods/define';
import type { GeniePaths } from '../../../protocol/paths';
import { invalidSettings } from '../settings/parse';
import { readJson, replaceFile } from '../../support/files';
import { sameName } from '../../support/names';

const registrationSchema = z.object({
  name: z.string(),
  /** Null for every workspace. */
  workspace: z.string().nullable(),
  /** Its identity files, and the workspace whose trust they need. */
  folder: z.object({ path: z.string(), owner: z.string().nullable() }).optional(),
  role: z.string().optional(),
  profile: z.object({
    provider: agentProvider.optional(),
    model: z.string().optional(),
    promptMode: z.enum(PROMPT_MODES).optional(),
  }),
});
export type Registration = z.output<typeof registrationSchema>;

/**
 * The names registered with `genie agent register`. They are in a file, because deny rules
 * are also looked up while no controller runs.
 */
export class Registrations {
  readonly file: string;

  constructor(paths: GeniePaths) {
    this.file = path.join(paths.controller, 'registered-agents.json');
  }

  all(): Registration[] {
    if (!existsSync(this.file)) return [];
    const { data } = z.array(registrationSchema).safeParse(readJson(this.file));
    if (data) return data;
    throw invalidSettings(this.file, "it is damaged. Remove it, and repeat each 'genie agent register'.");
  }

  find(name: string, workspace: string | null): Registration | undefined {
    return this.all().find((other) => isFor(other, name, workspace));
  }

  put(registration: Registration): void {
    this.write([...this.without(registration.name, registration.workspace), registration]);
  }

  remove(name: string, workspace: string | null): void {
    this.write(this.without(name, workspace));
  }

  private without(name: string, workspace: string | null): Registration[] {
    return this.all().filter((other) => !isFor(other, name, workspace));
  }

  private write(registrations: Registration[]): void {
    replaceFile(this.file, `${JSON.stringify(registrations, null, 2)}\n`);
  }
}

function isFor(registration: Registration, name: string, workspace: string | null): boolean {
  return registration.workspace === workspace && sameName(registration.name, name);
}
