/** The bundler's text loader turns a Markdown file into a string. */
declare module '*.md' {
  const text: string;
  export default text;
}
