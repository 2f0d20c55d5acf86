/** Something that the system starts at login. */
export interface LoginService {
  /** The file that describes it to the system. */
  file: string;
  /** What else installing changes for the user. */
  note?: string;
  /** Has the system run `script` with `/bin/sh` at each login. Returns warnings. */
  install(script: string): Promise<string[]>;
  uninstall(): Promise<void>;
}
