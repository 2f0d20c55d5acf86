import { z } from 'zod';
import { KNOWN_PROVIDERS } from '../agents';

/** Who asks, and from where. Every request carries it as `caller`. */
export const callerSchema = z.object({
  kind: z.enum(['cli', 'editor']).default('cli'),
  /** Picks the workspace, and anchors relative paths. */
  cwd: z.string(),
  /** `GENIE_SESSION`: the id of the calling agent. */
  session: z.string().optional(),
});
export type Caller = z.output<typeof callerSchema>;

/** The caller's environment, for the methods that start programs. It is never logged or stored in the database. */
export const environment = z.record(z.string(), z.string());

const PROVIDER_CHOICE = `one of ${KNOWN_PROVIDERS.map((name) => `"${name}"`).join(', ')}, or a name from the setting "providers"`;

/** Whether there is such a provider shows only when an agent starts, since that depends on the settings. */
export const providerName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z][\w-]{0,39}$/, `Use ${PROVIDER_CHOICE}.`);
/** The shell is none: it would run a prompt as a command. */
export const agentProvider = providerName
  .refine((name) => name !== 'shell', `Use ${PROVIDER_CHOICE}.`)
  .meta({ description: PROVIDER_CHOICE, examples: KNOWN_PROVIDERS });

/** Chosen by the client: a request that is sent again with the same id has its effect once. */
export const requestId = z.uuid().optional();

/** Any way of naming an agent, and the team that is searched first. */
export const agentTarget = { agent: z.string().min(1), team: z.string().optional() };

/** One agent, a team's, those of every workspace or, with none of these, those of the caller's workspace. */
export const agentSelection = {
  agent: agentTarget.agent.optional(),
  team: agentTarget.team,
  all: z.boolean().optional(),
};

export interface Warnings {
  warnings: string[];
}

/** What names a method's subject, and so its host. `agent` and `host` fall back on `team` where they are left out. */
export type Route = 'host' | 'agent' | 'link' | 'team' | 'approval' | 'message';

/**
 * How a method is opened to agents and to other hosts; whatever is left out stays closed.
 * The controller still knows who calls, and its handler refuses, or asks a person about, what exceeds an agent's rights.
 */
export interface Access {
  /** Agents run `genie <verb>` without a permission prompt. That covers all of the verb's subcommands and flags. */
  agentVerb?: string;
  /** The name under which `genie mcp` offers it to agents. */
  tool?: string;
  /** Another host may ask it, and a request is forwarded to the host of this subject. */
  routedBy?: Route;
}

export interface Method<Shape extends z.ZodRawShape, Result, Granted extends Access> {
  summary: string;
  params: z.ZodObject<Shape>;
  access: Granted;
  /** Only a type: no value is ever here. */
  result?: Result;
}

interface Definer<Result> {
  <Shape extends z.ZodRawShape>(summary: string, params: Shape): Method<Shape, Result, Access>;
  <Shape extends z.ZodRawShape, Granted extends Access>(
    summary: string,
    params: Shape,
    access: Granted & Record<Exclude<keyof Granted, keyof Access>, never>,
  ): Method<Shape, Result, Granted>;
}

/** `returning<Result>()(summary, params, access)`: two calls, so that the other types are still inferred. */
export function returning<Result>(): Definer<Result> {
  return <Shape extends z.ZodRawShape>(summary: string, params: Shape, access: Access = {}) => ({
    summary,
    params: z.object(params),
    access,
  });
}

export const fresh = z.boolean().optional().describe('Ask GitHub about pull requests first');
