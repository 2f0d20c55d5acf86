import path from 'node:path';
import { z } from 'zod';
import { PROMPT_MODES } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import { providerOf, providers } from '../../providers/providers';
import type { Environment } from '../../support/programs';
import { HEARTBEAT, SOUL } from '../../config/roles/identity-files';
import { roleText, type Role } from '../../config/roles/roles';
import { Skills } from '../../config/roles/skills';

/** Codex takes it as one argument, and Linux allows 128 KiB for that. */
const MAX_BRIEFING_BYTES = 100 * 1024;

export const briefingSchema = z.object({
  text: z.string(),
  promptMode: z.enum(PROMPT_MODES),
  skills: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      isManual: z.boolean(),
      text: z.string(),
      folder: z.string().nullable(),
    }),
  ),
});

/** What the identity files said at spawn. A resume uses it again, so no later edit can keep an agent down. */
export type Briefing = z.output<typeof briefingSchema>;

export const NO_BRIEFING: Briefing = { text: '', promptMode: 'append', skills: [] };

export interface BriefingRequest {
  agent: Agent;
  role: Role | undefined;
  skill: string | undefined;
  env: Environment;
  genieHome: string;
  mainCheckout: string;
}

export function briefingFor(request: BriefingRequest): { briefing: Briefing; warnings: string[] } {
  const { agent, role, env, genieHome, mainCheckout } = request;
  const provider = providerOf(agent.provider);
  const skillName = request.skill ?? role?.profile.skill;
  if (!provider.converses) {
    if (request.skill === undefined) return { briefing: NO_BRIEFING, warnings: [] };
    throw new GenieError(
      'unsupported',
      `${provider.label} has no model to read a skill. Leave out the skill (--skill).`,
    );
  }
  const library = new Skills([
    path.join(mainCheckout, '.genie/skills'),
    ...Object.values(providers).flatMap(({ files }) =>
      files?.skills ? [path.join(mainCheckout, files.skills)] : [],
    ),
    path.join(genieHome, 'skills'),
    // The skill folders of the agent's own provider come first, so they win.
    ...[provider, ...Object.values(providers)].flatMap((each) => each.skillFolders?.(agent, env) ?? []),
  ]);
  const skill = skillName === undefined ? undefined : library.get(skillName);
  const soul = role && roleText(role, SOUL);
  const checklist = role && roleText(role, HEARTBEAT);
  const text = [
    soul && `# Your soul\n\n${soul}`,
    role?.instructions,
    checklist && `# Your heartbeat\n\nThis is your checklist for each round of a loop.\n\n${checklist}`,
    skill && `# Your skill: ${skill.name}\n\nYou were started to use this skill.\n\n${skill.text}`,
  ]
    .filter(Boolean)
    .join('\n\n');
  checkSize(agent.name, text);

  const { skills, warnings } = library.readable();
  if (role?.profile.heartbeat && !checklist) {
    warnings.push(
      `"${agent.name}" has a heartbeat but no checklist, so none is sent. Write its ${HEARTBEAT}.`,
    );
  }
  return { briefing: { text, promptMode: role?.profile.promptMode ?? 'append', skills }, warnings };
}

function checkSize(name: string, text: string): void {
  const bytes = Buffer.byteLength(JSON.stringify(text));
  if (bytes <= MAX_BRIEFING_BYTES) return;
  throw new GenieError(
    'limit_exceeded',
    `The soul, instructions, heartbeat and skill of "${name}" come to ${Math.ceil(bytes / 1024)} KiB; the limit is 100 KiB. Move the details into files that it can read when it needs them.`,
  );
}
