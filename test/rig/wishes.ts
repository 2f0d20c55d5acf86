import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { TeamStatus } from '../../protocol/runs';
import { shellQuote } from '../../protocol/text';
import { shell, tool, type ModelRequest, type Step } from './model';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';

export interface GroupSpec {
  title?: string;
  /** One fence. */
  validation?: string;
  /** A bullet each, or a fence for one of several lines. */
  checks?: string[];
  after?: string;
  agent?: string;
  provider?: string;
}

const written = (check: string) => (check.includes('\n') ? `\`\`\`bash\n${check}\n\`\`\`` : `- \`${check}\``);

/** Writes an uncommitted wish whose title is its slug, with the groups 1, 2 and so on. */
export function writeWish(repo: string, slug: string, groups: GroupSpec[], more = ''): string {
  const sections = groups.map(({ title, validation, checks, after = 'none', agent, provider }, index) =>
    [
      `### Group ${index + 1}: ${title ?? `Part ${index + 1}`}`,
      agent && `**Agent:** ${agent}`,
      provider && `**Provider:** ${provider}`,
      validation && `**Validation:**\n\`\`\`bash\n${validation}\n\`\`\``,
      checks && ['**Validation:**', ...checks.map(written)].join('\n\n'),
      `**depends-on:** ${after}`,
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
  const file = path.join(repo, '.genie/wishes', slug, 'WISH.md');
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(
    file,
    `# Wish: ${slug}\n\n## Summary\n\nMake ${slug}.\n\n## Execution Groups\n\n${sections.join('\n\n')}\n\n${more}`,
  );
  return file;
}

/** A genie verb as each provider's agent uses it: Claude Code through the CLI, Codex through MCP. */
export function verb(
  name: string,
  argument: Record<string, string> = {},
  flags: Record<string, string> = {},
) {
  const words = [
    ...Object.values(argument),
    ...Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, value]),
  ];
  return (request: ModelRequest): Step =>
    request.provider === 'claude'
      ? shell(`genie ${name} ${words.map(shellQuote).join(' ')}`)
      : tool(`mcp__genie__${name.replace(' ', '_')}`, { ...argument, ...flags });
}

export const done = (summary = 'Did it') => verb('done', {}, { summary });
export const verdict = (word: string, notes = 'Looked at it') =>
  verb('verdict', { verdict: word }, { notes });

/** Matches the turn in which that team's agent, whose name starts so, was told `text`. */
export function told(team: string, agent: string, text: string | RegExp) {
  return ({ system, latest }: ModelRequest) =>
    system.includes(`in the team "${team}"`) &&
    system.includes(`You are the agent "${agent}`) &&
    latest.search(text) >= 0;
}

export const waitForEnd = (box: Sandbox, team: string) =>
  waitForStatus(box, team, ({ phase }) => phase === 'done' || phase === 'blocked');

export function waitForStatus(
  box: Sandbox,
  team: string,
  isReached: (status: TeamStatus) => unknown,
): Promise<TeamStatus> {
  const probe = async () => {
    const status = await box.json<TeamStatus>(['status', team]);
    return isReached(status) ? status : undefined;
  };
  const explain = async () =>
    `${(await box.genie(['status', team])).stdout}\n${box.controllerLog().slice(-3000)}`;
  return waitFor(`${team} to match ${isReached}`, probe, { interval: 500, timeout: 200_000, explain });
}
