// Structured records. One is a view of memory, as in NumPy, and a field is
// another view of that, so the dialect knows nothing of them.

#ifndef KJIT_LIB_SEMA_VALUES_RECORDS_H
#define KJIT_LIB_SEMA_VALUES_RECORDS_H

#include "CompoundTypes.h"
#include "Values/Builder.h"

namespace kjit::sema {

/// "Records" are a `Record` or a `RecordArray`. This is their array of uint8.
inline Value firstBytesOf(const Value &records) { return records.items()[0]; }
Value asRecords(Type::Kind kind, const CompoundRef &record,
                const Value &firstBytes);

/// Records in C order, in the memory of an array of any type.
Value recordsIn(Builder &b, const Value &storage, const CompoundRef &record,
                const Values &shape);
/// The integer type in which a record is copied.
ScalarType wordOf(const Compound &record);
/// With a last axis for the words of each record.
Value wordsOf(Builder &b, const Value &records);

/// The field that has this name, if there is one.
std::optional<Value> getField(Builder &b, const Value &records,
                              std::string_view name);
/// `index` is a field's name or, for one record, its position; or else it is
/// an array's index.
Value getRecordItem(Builder &b, const Value &records, const Value &index);
void setRecordItem(Builder &b, const Value &records, const Value &index,
                   const Value &value);

/// `records[...] = source`.
void assignRecords(Builder &b, const Value &records, const Value &source);

[[noreturn]] void refuseField(Builder &b, const Value &object,
                              std::string_view name);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_RECORDS_H
