import { ASK_ADMINISTRATOR, type Limit, type Surroundings } from '../limits';
import { unreadable, valueAt, type Layer } from '../settings-file';
import { managedSource, whyHooksAreMissing } from './hook-limits';
import { hookFlags } from './hook-setup';
import { ownHooks } from './hooks';
import { keyLimits } from './keymap';
import { hooksOffIn, inOrder, managedLayers, readLayers } from './layers';
import { askCodex, type CodexReport } from './report';

/** Settings that the user can change: the path to each, the values that limit genie, and what follows. */
const CHECKS: { keys: string[]; values: unknown[]; so: string; remedy: string }[] = [
  {
    keys: ['approvals_reviewer'],
    values: ['auto_review', 'guardian_subagent'],
    so: "Codex's own reviewer answers what no rule decides, and genie does not ask you",
    remedy: 'To answer those requests yourself, set it to "user".',
  },
  {
    keys: ['features', 'local_thread_store_compression'],
    values: [true],
    so: "genie can't read a transcript once Codex has compressed it",
    remedy: 'Turn that feature off.',
  },
];

/** Requirements that list what is allowed, with what genie's permission modes need. */
const MODE_NEEDS = [
  {
    key: 'allowed_sandbox_modes',
    reported: 'allowedSandboxModes',
    needs: {
      'read-only': 'plan, manual and dontAsk',
      'workspace-write': 'acceptEdits',
      'danger-full-access': 'bypassPermissions',
    },
  },
  {
    key: 'allowed_approval_policies',
    reported: 'allowedApprovalPolicies',
    needs: { 'on-request': 'plan, manual and acceptEdits', never: 'dontAsk and bypassPermissions' },
  },
];

export async function findLimits(surroundings: Surroundings): Promise<Limit[]> {
  const layers = inOrder(readLayers(surroundings, false));
  const broken = unreadable([...layers, ...managedLayers()], 'Codex does not start');
  if (broken.length > 0) return broken;
  const { flags, keys } = hookFlags(ownHooks('true', null), {});
  const report = await askCodex(surroundings, flags);
  const blockers = whyHooksAreMissing(report, keys);
  return [
    ...(blockers.length > 0 ? blockers : hooksOff(layers)),
    ...keyLimits(layers),
    ...missingServer(),
    ...missingModes(report),
    ...CHECKS.flatMap(({ keys: path, values, so, remedy }): Limit[] => {
      const layer = layers.findLast((one) => valueAt(one.values, ...path) !== undefined);
      if (!layer || !values.includes(valueAt(layer.values, ...path))) return [];
      return [
        { effect: 'hinders', detail: `"${path.join('.')}" is set in ${layer.source}, so ${so}.`, remedy },
      ];
    }),
  ];
}

function hooksOff(layers: Layer[]): Limit[] {
  const off = hooksOffIn(layers);
  if (!off) return [];
  const detail = `"features.hooks" is false in ${off.source}. Agents run genie's hooks, and yours stay off.`;
  return [{ effect: 'handled', detail, remedy: null }];
}

function missingServer(): Limit[] {
  const [requirements] = managedLayers();
  const allowed = requirements?.values.mcp_servers;
  if (allowed === undefined || valueAt(allowed, 'genie') !== undefined) return [];
  const detail = `"mcp_servers" in ${managedSource('mcp_servers')} leaves out "genie", so agents lack genie's tools, such as \`done\`.`;
  return [{ effect: 'hinders', detail, remedy: ASK_ADMINISTRATOR }];
}

function missingModes({ requirements }: CodexReport): Limit[] {
  return MODE_NEEDS.flatMap(({ key, reported, needs }) => {
    const allowed = requirements[reported];
    if (!Array.isArray(allowed)) return [];
    return Object.entries(needs)
      .filter(([value]) => !allowed.includes(value))
      .map(([value, modes]) => ({
        effect: 'hinders' as const,
        detail: `"${key}" in ${managedSource(key)} leaves out "${value}", which the permission mode ${modes} can't do without. Codex takes an allowed value instead.`,
        remedy: 'Use another mode, or ask your administrator to allow it.',
      }));
  });
}
