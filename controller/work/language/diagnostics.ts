import { DiagnosticSeverity, type Diagnostic, type Range } from 'vscode-languageserver';
import type { Diagnostic as Problem } from '../../../protocol/wishes';
import type { WishText } from './wish-text';

export function diagnosticsOf(text: WishText): Diagnostic[] {
  return text.located.wish.diagnostics.map((problem) => ({
    source: 'genie',
    code: problem.code,
    message: problem.message,
    severity: problem.severity === 'error' ? DiagnosticSeverity.Error : DiagnosticSeverity.Warning,
    range: unknownGroupOf(text, problem) ?? text.rangeOfLine(problem.line),
  }));
}

/** In a list of several groups, only the one that does not exist is marked. */
function unknownGroupOf(text: WishText, { code, line, message }: Problem): Range | undefined {
  if (code !== 'unknown-dependency') return undefined;
  const list = text.located.dependencyLists.find((each) => each.line === line);
  const mention = list?.mentions.find(({ error }) => error === message);
  return list && mention && text.rangeOfMention(list, mention);
}
