import { styleText } from 'node:util';
import { visible } from '../../../../protocol/text';

/** Styles a model's Markdown line by line, as it arrives. A parser would need all of it first. */
export class MarkdownLines {
  private isInCode = false;

  style(text: string): string {
    return visible(text)
      .split('\n')
      .map((line) => this.styleLine(line))
      .join('\n');
  }

  private styleLine(line: string): string {
    if (/^\s*(```|~~~)/.test(line)) {
      this.isInCode = !this.isInCode;
      return styleText('dim', line);
    }
    if (this.isInCode) return line;
    if (/^#{1,6} /.test(line)) return styleText(['bold', 'underline'], line.replace(/^#+ /, ''));
    return line.replace(/`[^`]+`|(?<![\w/*])\*\*([^\s*/][^*]*)\*\*/g, (span, bold: string | undefined) =>
      bold === undefined ? styleText('cyan', span) : styleText('bold', bold),
    );
  }
}
