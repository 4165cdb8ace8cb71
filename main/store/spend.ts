import { Table } from './table.ts';

export class SpendTable extends Table {}
