// A tool's answer as the server sends it. See docs/reference/named-tools.md.

interface Item {
  field: string;
  label: string;
  format: 'text' | 'number' | 'money' | 'percent' | 'date';
  currency?: string;
  optional?: boolean;
}

interface Panel {
  kind: 'figures' | 'table' | 'chart' | 'timeline';
  title: string;
  result: string;
  items: Item[];
  paged?: boolean;
  optional?: boolean;
  /** Charts and timelines have these. */
  x: string;
  x_label: string;
  style?: 'bar' | 'line';
}

type Row = Record<string, unknown>;

interface Answer {
  title: string;
  panels: Panel[];
  missing?: { entity: string; fields: string[]; how_to_fill: string }[];
  truncated?: string[];
  next_cursor?: string;
  method?: string;
  mirror?: { note?: string; as_of?: string };
  [result: string]: unknown;
}

interface ToolResult {
  content?: { type: string; text?: string }[];
  structuredContent?: Answer;
  isError?: boolean;
}

interface HostContext {
  theme?: string;
  locale?: string;
  styles?: { variables?: Record<string, string | undefined> };
  toolInfo?: { tool: { name: string } };
}

/** One item of a chart, with its colour's number and a value for each row. Null is a gap. */
interface Series {
  item: Item;
  colour: number;
  values: (number | null)[];
  texts: string[];
}
