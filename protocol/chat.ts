export interface ChatLine {
  id: string;
  /** Grows from line to line, with gaps. */
  position: number;
  team: string;
  from: string;
  body: string;
  createdAt: string;
}
