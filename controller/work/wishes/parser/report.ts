import { MAX_WISH_GROUPS } from '../../../../protocol/limits';
import { oneLine } from '../../../../protocol/text';
import type { Diagnostic, Omission } from '../../../../protocol/wishes';

/** Something that will not run. */
export interface Omitted {
  line: number;
  code: string;
  message: string;
  kind: Omission['kind'] | 'dependency';
  group: string | null;
  /** The words of the wish that it is about. */
  quote: string;
}

interface Finding {
  diagnostic: Diagnostic;
  omission?: Omission;
}

const FATES: Record<Omitted['kind'], string> = {
  check: 'looks like a check, and is not run',
  work: 'looks like work, and no agent is given it',
  dependency: 'looks like a dependency, and is not waited for',
};
const FOLDERS = /(?<![\w.:/*)}-])~?(?:\/[^\s/"'`]+)+(?=\/)/g;

/** Collects what is wrong with a wish. It keeps each problem once, and at most `MAX_WISH_GROUPS` of each kind. */
export class Report {
  private readonly kinds = new Map<string, Map<string, Finding>>();

  error(line: number, code: string, message: string): void {
    this.add({ diagnostic: { severity: 'error', line, code, message } });
  }

  warn(line: number, code: string, message: string): void {
    this.add({ diagnostic: { severity: 'warning', line, code, message } });
  }

  /** A warning that stops a run until the user accepts it. */
  omit({ line, code, message, kind, group, quote }: Omitted): void {
    const omits = kind === 'check' ? 'check' : 'work';
    // The text is published, so it does not name the folders of the writer's machine.
    const quoted = oneLine(quote.slice(0, 400).replace(FOLDERS, '…'), 80);
    this.add({
      diagnostic: { severity: 'warning', line, code, message, omits },
      omission: { kind: omits, group, text: `"${quoted}" (line ${line} of the wish) ${FATES[kind]}.` },
    });
  }

  /** In the order of their lines. */
  diagnostics(): Diagnostic[] {
    return this.findings().map(({ diagnostic }) => diagnostic);
  }

  omissions(): Omission[] {
    return this.findings().flatMap(({ omission }) => omission ?? []);
  }

  private findings(): Finding[] {
    return [...this.kinds.values()]
      .flatMap((found) => [...found.values()])
      .sort((a, b) => a.diagnostic.line - b.diagnostic.line);
  }

  private add(finding: Finding): void {
    const { severity, code, line, message, omits = '' } = finding.diagnostic;
    const kind = severity + code + omits;
    const found = this.kinds.get(kind) ?? new Map<string, Finding>();
    if (found.size < MAX_WISH_GROUPS) found.set(`${line} ${message}`, finding);
    this.kinds.set(kind, found);
  }
}
