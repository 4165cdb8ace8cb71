import type { Actor } from '../model/audit.ts';
import type { Problem } from '../model/problem.ts';
import type { Order, ProcessId } from '../model/run.ts';
import { Table } from './table.ts';

/** One process asks whichever drives to run an item now. It lapses if the asker dies first. */
export interface Request {
  id: number;
  tracker: string;
  item: string;
  order: Order;
  asker: ProcessId;
  by?: Actor;
  answer: { run: string } | { refusal: Problem } | { hold: string } | null;
}

export class RequestsTable extends Table {
  insert(request: Omit<Request, 'id' | 'answer'>): Request {
    return this.db.insertDocument('requests', (id) => ({ ...request, id, answer: null }));
  }

  get(id: number): Request | null {
    return this.db.documents<Request>('SELECT data FROM requests WHERE id = ?', id)[0] ?? null;
  }

  /** Oldest first. */
  all(): Request[] {
    return this.db.documents<Request>('SELECT data FROM requests ORDER BY id');
  }

  answer(request: Request, answer: Request['answer']): void {
    this.db.change('UPDATE requests SET data = ? WHERE id = ?', JSON.stringify({ ...request, answer }), request.id);
  }

  remove(id: number): void {
    this.db.change('DELETE FROM requests WHERE id = ?', id);
  }
}
