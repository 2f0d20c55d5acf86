import { DefaultNamingStrategy } from 'typeorm';

/** `createdAt` is the column `created_at`, so that SQL written by hand needs no quotes. */
export class SnakeCaseNaming extends DefaultNamingStrategy {
  override columnName(property: string, customName: string, prefixes: string[]): string {
    return super
      .columnName(property, customName, prefixes)
      .replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  }
}
