/** What a tool call is about to do to one file, in terms that all providers share. Paths are absolute. */
export type FileEdit =
  | { type: 'write'; path: string; text: string }
  | { type: 'delete'; path: string }
  | {
      type: 'update';
      path: string;
      movedTo?: string | undefined;
      /** Works the edit as the provider would. A missing file is empty. Null if the edit does not fit the text. */
      apply: (text: string) => Rewrite | null;
    };

export interface Rewrite {
  /** Set where only a part of the file is compared, such as a notebook's cell. */
  before?: string;
  after: string;
  remark?: string;
}
