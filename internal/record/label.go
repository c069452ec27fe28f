package record

// Label is what an [Origin] calls the item.
func (s Source) Label() string { return s.Kind + " " + s.ID }

// ResultLabel is what an [Origin] calls the result that the record is of.
func (m Meta) ResultLabel() string { return m.Tool + " (action " + m.ActionID + ")" }
