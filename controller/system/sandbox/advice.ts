import { oneLine } from '../../../protocol/text';

/** How programs report each of the sandbox's refusals, and what opens it. */
const SIGNS: [RegExp, string][] = [
  [/^genie: the sandbox could not start|^bwrap: /, "Run 'genie doctor' for the remedy."],
  [/read-only file system|\bEROFS\b/i, 'To let it write there, add the folder to the setting sandbox.write.'],
  [
    /(connect|socket|listen).*(EPERM|operation not permitted)/i,
    'To let it use that socket, add it to the setting sandbox.sockets.',
  ],
  [
    /blocked.by.(network )?allowlist|\b403\b.*(proxy|tunnel|forbidden)|(proxy|tunnel|error).*\b403\b|\bE403\b|ECONNREFUSED|EAI_AGAIN|ENOTFOUND|connection refused|(failed to|couldn't) connect|could not resolve host|network is unreachable/i,
    'To let it reach that server, add it to the setting sandbox.domains, as in "example.com" or "localhost:5432".',
  ],
  [
    /operation not permitted|\bEPERM\b/i,
    'To let it use that file, add it to the setting sandbox.write or sandbox.read.',
  ],
  [
    /\bE401\b|ENEEDAUTH|401 unauthorized/i,
    'Logins are hidden there: add the file or $VARIABLE to the setting sandbox.read.',
  ],
];

/** If the output of a hook or a set-up that failed shows a refusal by the sandbox, that line and the remedy. */
export function adviceOn(output: string): string | null {
  const lines = output.split('\n').map((line) => line.slice(0, 1000));
  for (const [sign, remedy] of SIGNS) {
    const line = lines.find((each) => sign.test(each));
    if (line !== undefined)
      return `It ran in the sandbox, which seems to be why: "${oneLine(line, 200)}". ${remedy}`;
  }
  return null;
}
