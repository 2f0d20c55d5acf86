import { homedir } from 'node:os';
import { z } from 'zod';
import { PERMISSION_MODES } from '../../../protocol/agents';
import { agentProvider } from '../../../protocol/methods/define';
import { MAX_NAME_LENGTH } from '../../../protocol/limits';
import { parseRule } from '../../domain/rules/rule';

// A value's description completes the sentence "… must be", for the error about a bad one.
const seconds = z.number().min(0).describe('a number of seconds, 0 or more');
const count = z.int().min(1).describe('a whole number, 1 or more');
const dollars = z.number().min(0).describe('a number of dollars, 0 or more');
const text = z.string().trim().min(1);
export const word = z
  .string()
  .trim()
  .regex(/^[^\s-]\S*$/);
const model = word.describe("a model's name");
const command = text.describe('a command, as text');
export const rules = z
  .array(text.refine((rule) => parseRule(rule) !== null))
  .describe(
    'a list of rules, such as ["Bash(npm test:*)", "Edit(src/**)", "WebFetch(domain:example.com)", "WebSearch"]',
  );

export function oneOf<const Options extends readonly string[]>(
  options: Options,
): z.ZodEnum<{ [Option in Options[number]]: Option }> {
  return z.enum(options).describe(`one of ${options.map((option) => `"${option}"`).join(', ')}`);
}

const budget = z.object({ tokens: count.optional(), usd: dollars.optional() }).prefault({});
const program = text
  .overwrite((name) => name.replace(/^~(?=\/)/, homedir))
  .describe("a program's name or path");
const provider = z.object({ command: program.optional() }).optional();
const acp = z
  .array(program)
  .min(1)
  .describe('a list of a program and its arguments, such as ["goose", "acp"]')
  .optional();
const acpProvider = z.object({ command: program.optional(), acp }).optional();
const rates = z.object({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
  cacheWrite1h: dollars.optional(),
});

function hasValidPort(host: string): boolean {
  const port = Number(host.split(':')[1] ?? 443);
  return port >= 1 && port <= 65_535;
}

/** What a sandbox opens beyond its defaults. */
const openings = {
  domains: z
    .array(
      text.regex(/^((\*\.)?[a-z\d-]+(\.[a-z\d-]+)+(:\d{1,5})?|localhost:\d{1,5})$/i).refine(hasValidPort),
    )
    .describe('a list of hosts, such as ["example.com", "*.example.com", "localhost:5432"]')
    .default([]),
  read: z
    .array(text)
    .describe('a list of paths or variables, such as ["~/.npmrc", "$NPM_TOKEN"]')
    .default([]),
  write: z.array(text).describe('a list of folders, such as ["~/.cache/cypress"]').default([]),
  sockets: z.array(text).describe('a list of paths, such as ["/var/run/docker.sock"]').default([]),
};

export const settingsSchema = z.object({
  agents: z
    .object({
      defaults: z
        .object({
          provider: agentProvider.default('claude'),
          model: model.optional(),
          permissionMode: oneOf(PERMISSION_MODES).optional(),
        })
        .prefault({}),
      idleTimeout: seconds.default(1800),
      stallAfter: seconds.default(1200),
      maxRunning: count.default(64),
    })
    .prefault({}),
  permissions: z
    .object({
      timeout: seconds.default(300),
      defaultAction: oneOf(['allow', 'deny']).default('deny'),
      allow: rules.default([]),
      ask: rules.default([]),
      deny: rules.default([]),
      approvers: z
        .union([z.literal('*'), z.array(text)])
        .describe('a list of roles, or "*"')
        .default([]),
    })
    .prefault({}),
  teams: z
    .object({
      base: word.describe("a branch's name").optional(),
      setup: z
        .union([command, z.literal(false)])
        .describe('a command, as text, or false')
        .optional(),
    })
    .prefault({}),
  wishes: z
    .object({
      maxParallel: count.default(4),
      maxFixLoops: z.int().min(0).describe('a whole number, 0 or more').default(2),
      validationTimeout: seconds.default(1800),
      reviewer: z.object({ provider: agentProvider.optional(), model: model.optional() }).prefault({}),
    })
    .prefault({}),
  pullRequests: z
    .object({
      follow: z.boolean().describe('true or false').default(true),
      maxRounds: z.int().min(0).describe('a whole number, 0 or more').default(3),
      bots: z
        .array(text.regex(/^[a-z\d][\w-]*(\[bot\])?$/i))
        .describe('a list of logins, such as ["coderabbitai[bot]"]')
        .default([]),
    })
    .prefault({}),
  sandbox: z
    .object({
      enabled: z.boolean().describe('true or false').default(true),
      ...openings,
    })
    .prefault({}),
  budgets: z.object({ agent: budget, team: budget }).prefault({}),
  database: z
    .object({
      url: text
        .regex(/^postgres(ql)?:\/\//i)
        .describe('a URL such as "postgres://user@host/database"')
        .optional(),
      // A day at least, so that a number of days is not taken for seconds.
      retention: z
        .number()
        .refine((value) => value === 0 || value >= 86_400)
        .describe('a number of seconds, 86400 (a day) or more, or 0')
        .optional(),
    })
    .prefault({}),
  host: z
    .object({
      name: word
        .max(MAX_NAME_LENGTH)
        .describe(`a name of at most ${MAX_NAME_LENGTH} characters, without spaces`)
        .optional(),
      acceptRemote: z.boolean().describe('true or false').default(false),
    })
    .prefault({}),
  providers: z
    .object({
      claude: provider,
      codex: provider,
      gemini: acpProvider,
      opencode: acpProvider,
      copilot: acpProvider,
      shell: provider,
    })
    .catchall(z.object({ acp }).optional())
    .prefault({}),
  repositories: z
    .record(z.string(), z.object({ allow: rules.default([]), sandbox: z.object(openings).prefault({}) }))
    .default({}),
  prices: z.record(z.string(), rates).default({}),
  notify: z.object({ command: command.optional() }).prefault({}),
});

export type Settings = Omit<z.output<typeof settingsSchema>, 'providers'> & {
  providers: Record<string, z.output<typeof acpProvider>>;
};

export const DEFAULT_SETTINGS: Settings = settingsSchema.parse({});

/** Groups that a repository may never set, trusted or not. */
export const USER_ONLY: readonly string[] = [
  'database',
  'host',
  'providers',
  'repositories',
  'prices',
  'notify',
] satisfies (keyof Settings)[];
