/** An entry for one of the lists under `sandbox` in the settings. */
export interface SandboxOpening {
  setting: 'domains' | 'read' | 'write' | 'sockets';
  value: string;
}

/** Something that the sandbox kept a check, a set-up or a git hook from doing. */
export interface SandboxRefusal {
  /** Such as "reach example.com". */
  what: string;
  /** Null where genie offers none. */
  opening: SandboxOpening | null;
  /** What else the opening allows, or why there is none. */
  note?: string;
}

/** The values that a person can have opened, each once. */
export function offeredIn(refusals: SandboxRefusal[] = []): string[] {
  return [...new Set(refusals.flatMap(({ opening }) => opening?.value ?? []))];
}
