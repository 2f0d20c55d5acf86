import { Range, type Position } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { WishGroup } from '../../../protocol/wishes';
import { KeyedQueue } from '../../support/serial';
import { locateWishAside } from '../wishes/parser/aside';
import type { DependencyList } from '../wishes/parser/dependencies';
import type { LocatedWish } from '../wishes/parser/parse';

type Mention = DependencyList['mentions'][number];

/** One version of an open wish. The parser counts lines from 1, and the protocol from 0. */
export class WishText {
  private static readonly latest = new WeakMap<TextDocument, WishText>();
  private static readonly turns = new KeyedQueue();
  private readonly lines: string[];

  private constructor(
    readonly uri: string,
    private readonly version: number,
    text: string,
    readonly located: LocatedWish,
  ) {
    this.lines = text.split(/\r\n?|\n/);
  }

  /** Parses each version once, however many features ask. A version that is outdated before its turn is skipped. */
  static of(document: TextDocument): Promise<WishText> {
    return this.turns.run(document.uri, async () => {
      const { uri, version } = document;
      const known = this.latest.get(document);
      if (known?.version === version) return known;
      const text = document.getText();
      const fresh = new WishText(uri, version, text, await locateWishAside(text));
      this.latest.set(document, fresh);
      return fresh;
    });
  }

  get groups(): WishGroup[] {
    return this.located.wish.groups;
  }

  textOf(line: number): string {
    return this.lines[line - 1] ?? '';
  }

  /** The line's range, without leading and trailing white space. */
  rangeOfLine(line: number): Range {
    const text = this.textOf(line);
    return Range.create(line - 1, Math.max(0, text.search(/\S/)), line - 1, text.trimEnd().length);
  }

  listAt({ line, character }: Position): DependencyList | undefined {
    return this.located.dependencyLists.find((list) => list.line === line + 1 && list.column <= character);
  }

  /** The groups that the id at this place stands for. */
  mentionAt(position: Position): { range: Range; groups: WishGroup[] } | undefined {
    const list = this.listAt(position);
    if (!list) return undefined;
    for (const mention of list.mentions) {
      const range = this.rangeOfMention(list, mention);
      if (range.start.character <= position.character && position.character <= range.end.character)
        return { range, groups: this.groups.filter(({ id }) => mention.groups.includes(id)) };
    }
    return undefined;
  }

  /** The mention's range, including the word "Group" if that comes before it. */
  rangeOfMention({ line }: DependencyList, { column, length }: Mention): Range {
    const before = this.textOf(line).slice(Math.max(0, column - 10), column);
    const word = /groups?[ -]?$/i.exec(before)?.[0] ?? '';
    return Range.create(line - 1, column - word.length, line - 1, column + length);
  }
}
