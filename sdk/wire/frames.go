package wire

import (
	"bytes"
	"io"
)

// SendData sends what it reads as a link's data frames, until either fails.
// The end of the input is io.EOF.
func SendData(from io.Reader, send func(*Frame) error) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			// gRPC may still hold a message when Send has returned.
			if err := send(&Frame{Frame: &Frame_Data{Data: bytes.Clone(buffer[:n])}}); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}
